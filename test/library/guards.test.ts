import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { ada, gate, never, openBank, pay } from './bank.ts';

const boom = () => {
  throw new Error('boom');
};

describe('the input schema', () => {
  test('the hook and the tool get the input with defaults filled in, transformed once, and stripped', async () => {
    const seen = [];
    const input = z.object({ amount: z.number().transform((n) => n * 100), currency: z.string().default('EUR') });
    const bank = await openBank({
      tool: { input },
      agent: { approve: (call) => void seen.push([call.tool, call.input]) },
      turns: [[pay({ amount: 5, extra: 1 })]],
    });
    await bank.ask();
    expect(bank.ran.map(({ input }) => input)).toEqual([{ amount: 500, currency: 'EUR' }]);
    expect(seen).toEqual([['bank.pay', { amount: 500, currency: 'EUR' }]]);
  });

  const amount = (schema) => ({ input: z.object({ amount: schema }) });
  test.each([
    ['a wrong type', amount(z.string()), 'invalid_input', 'amount: Invalid input'],
    ['an async refinement', amount(z.number().refine(async () => false, 'too much')), 'invalid_input', 'too much'],
    ['a Date', amount(z.number().transform((n) => new Date(n))), 'invalid_input', 'not JSON'],
    ['a BigInt', amount(z.number().transform(BigInt)), 'invalid_input', 'not JSON'],
    ['NaN', amount(z.number().transform(() => Number.NaN)), 'invalid_input', 'not JSON'],
    ['a Set', amount(z.number().transform((n) => new Set([n]))), 'invalid_input', 'not JSON'],
    ['a throw', amount(z.number().refine(boom)), 'guard_error', 'The input schema of bank.pay threw: boom'],
    ['a hang', { ...amount(z.number().refine(never)), timeoutMs: 20 }, 'guard_error', 'schema of bank.pay gave no'],
  ])('%s in it refuses the call, and the model is told why', async (_name, tool, code, why) => {
    const bank = await openBank({ tool });
    expect((await bank.ask()).status).toBe('success');
    expect(bank.told()).toEqual([{ code, error: expect.stringContaining(why) }]);
    expect(bank.ran).toEqual([]);
  });

  test('broken arguments and made-up tools are refused beside a good call', async () => {
    const bank = await openBank({ turns: [[pay('{"amount":'), pay('[5]'), { name: 'bank.rob', input: {} }, pay()]] });
    await bank.ask();
    expect(bank.told().map((result) => result.code ?? result)).toEqual([
      'invalid_input',
      'invalid_input',
      'unknown_tool',
      'paid',
    ]);
  });
});

describe('the order of the guards', () => {
  const denying = { approve: () => ({ deny: 'no' }) };
  const guarded = { scopes: ['pay'], approval: true };
  test.each([
    ['invalid_input', { tool: guarded, agent: { ...denying, maxSteps: 1 }, turns: [[pay({})]] }],
    ['missing_scopes', { tool: guarded, agent: { ...denying, maxSteps: 1 } }],
    ['max_steps', { tool: { approval: true }, agent: { ...denying, maxSteps: 1, budget: { tokens: 1 } } }],
    ['token_budget', { tool: { approval: true }, agent: { ...denying, budget: { tokens: 15 } } }],
    ['denied', { tool: { approval: true }, agent: denying }],
  ])('%s comes before the guards that follow it', async (code, options) => {
    const bank = await openBank(options);
    expect(await bank.endings((await bank.ask(ada)).id)).toEqual([`refused:${code}`]);
    expect(bank.ran).toEqual([]);
  });

  test('the loop limit comes after the step limit and before the hook', async () => {
    const bank = await openBank({ agent: { ...denying, loopLimit: 1, maxSteps: 3 }, turns: Array(3).fill([pay()]) });
    const run = await bank.ask();
    expect(await bank.endings(run.id)).toEqual(['refused:denied', 'refused:loop_limit', 'refused:max_steps']);
    expect(run).toMatchObject({ status: 'failed', output: null, error: { code: 'max_steps' } });
  });
});

test('a caller needs every scope of a tool', async () => {
  const bank = await openBank({ tool: { scopes: ['a', 'b'] } });
  await bank.ask({ principal: { id: 'ada', roles: ['admin'], scopes: ['a'] } });
  expect(bank.told()[0].error).toContain('Missing scopes: b.');
  await bank.ask({ principal: { id: 'ada', scopes: ['a', 'b'] } });
  expect(bank.told()).toEqual(['paid']);
});

test('the fourth equal call is refused whatever the order of its keys, and a different one runs', async () => {
  const [same, turned] = [pay({ amount: 5, to: 'x' }), pay({ to: 'x', amount: 5 })];
  const bank = await openBank({ turns: [[same], [turned], [same], [turned, pay({ amount: 6 })]] });
  await bank.ask();
  expect(bank.told()).toMatchObject([{ code: 'loop_limit' }, 'paid']);
  expect(new Set(bank.ran.map(({ key }) => key)).size).toBe(4);
});

test('the token budget adds up the turns of a run', async () => {
  const bank = await openBank({ agent: { budget: { tokens: 16 } }, turns: [[pay()], [pay()]] });
  expect((await bank.ask()).error).toMatchObject({ code: 'token_budget', message: expect.stringContaining('used 30') });
  expect(bank.ran).toHaveLength(1);
});

describe('the approve hook', () => {
  test.each([
    ['a denial', () => ({ deny: 'Not today.' }), 'denied', 'Not today.'],
    ['a denial that also asks', () => ({ ask: 'Sure?', deny: '' }), 'denied', 'denied'],
    ['a throw', boom, 'guard_error', 'The approve hook threw: boom'],
    ['a rejection with nothing', () => Promise.reject(null), 'guard_error', 'The approve hook threw'],
    [
      'a hang',
      never,
      'guard_error',
      "The approve hook gave no answer within 20 ms (the tool's timeoutMs, by default LIMIT_TOOL_TIMEOUT_MS)",
    ],
    ...[true, false, null, 'deny', 0, {}, ['allow']].map((odd) => [
      JSON.stringify(odd),
      () => odd,
      'guard_error',
      'must give',
    ]),
  ])('%s refuses the call', async (_name, approve, code, why) => {
    const bank = await openBank({ tool: { timeoutMs: 20 }, agent: { approve } });
    await bank.ask();
    expect(bank.told()).toEqual([{ code, error: expect.stringContaining(why) }]);
    expect(bank.ran).toEqual([]);
  });

  test.each([
    ['allow', false, []],
    [undefined, false, []],
    ['allow', true, ['Allow bank.pay?']],
    ['ask', false, ['Allow bank.pay?']],
    [{ ask: 'A new payee.' }, false, ['A new payee.']],
  ])('%j on a tool whose approval is %s asks %j', async (ruling, approval, messages) => {
    const bank = await openBank({ tool: { approval }, agent: { approve: async () => ruling } });
    expect((await bank.ask()).interrupts.map(({ message }) => message)).toEqual(messages);
    expect(bank.ran).toHaveLength(1 - messages.length);
  });

  test('its yes starts nothing once the run has been cancelled', async () => {
    const [asked, ruled] = [gate(), gate()];
    const approve = () => {
      asked.release();
      return ruled.opened;
    };
    const bank = await openBank({ agent: { approve } });
    const running = bank.ask({ runId: 'r' });
    await asked.opened;
    await bank.runtime.cancel('r');
    ruled.release('allow');
    expect((await running).status).toBe('cancelled');
    await bank.runtime.stop();
    expect(await bank.endings('r')).toEqual(['cancelled:cancelled']);
    expect(bank.ran).toEqual([]);
  });
});
