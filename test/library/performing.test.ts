import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { ada, answer, gate, never, openBank, pay, untilAborted } from './bank.ts';

const boom = () => {
  throw new Error('boom');
};

/** Does the next of these each time it is called. */
const inTurn =
  (...acts) =>
  (input, context) =>
    acts.shift()(input, context);

const lateOutcomes = (bank, id) => expect.poll(() => bank.events(id, 'LateOutcomeRecorded'));

test('the calls of one turn overlap, and their results keep the order of the calls', async () => {
  const lastBegan = gate();
  const run = async ({ amount }) => {
    if (amount === 3) lastBegan.release();
    else await lastBegan.opened;
    return amount;
  };
  const bank = await openBank({ tool: { run }, turns: [[1, 2, 3].map((amount) => pay({ amount }))] });
  await bank.ask();
  expect(bank.told()).toEqual([1, 2, 3]);
});

describe('cancelling', () => {
  async function cancelled(tool, env = {}) {
    const bank = await openBank({ tool, env });
    const running = bank.ask({ runId: 'r', threadId: 't' });
    await expect.poll(() => bank.ran).toHaveLength(1);
    await bank.runtime.cancel('r');
    expect((await running).status).toBe('cancelled');
    expect((await bank.runtime.messages('t')).map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
    return bank;
  }

  test.each([
    [{}, 'unknown:outcome_unknown'],
    [{ idempotent: true, retry: { attempts: 3, delayMs: 0 } }, 'unknown:outcome_unknown'],
    [{ readOnly: true }, 'cancelled:cancelled'],
  ])('a tool with %j that stops ends as %s', async (options, ending) => {
    const bank = await cancelled({ ...options, run: untilAborted });
    expect(await bank.endings('r')).toEqual([ending]);
    expect(bank.ran).toHaveLength(1);
  });

  test('a tool that finishes within the grace is recorded as done', async () => {
    const run = (input, context) => untilAborted(input, context).catch(() => 'paid anyway');
    const bank = await cancelled({ run }, { LIMIT_CANCEL_GRACE_MS: '60000' });
    expect(await bank.endings('r')).toEqual(['success']);
  });

  test('a late result is kept as the output schema leaves it, and changes nothing else', async () => {
    const finish = gate();
    const tool = { run: () => finish.opened, output: z.object({ id: z.string() }) };
    const bank = await cancelled(tool, { LIMIT_CANCEL_GRACE_MS: '10' });
    const before = [await bank.runtime.get('r'), await bank.runtime.messages('t')];
    finish.release({ id: 'p1', card: '4111' });
    await lateOutcomes(bank, 'r').toEqual([
      expect.objectContaining({ status: 'success', content: { output: { id: 'p1' } } }),
    ]);
    expect(await bank.endings('r')).toEqual(['unknown:outcome_unknown']);
    expect([await bank.runtime.get('r'), await bank.runtime.messages('t')]).toEqual(before);
  });
});

describe('wrappers', () => {
  test('the first is the outermost, and each may change the result but not the input', async () => {
    const wrapper = (name) => async (call, next) => {
      const seen = call.input.amount;
      call.input.amount = 999;
      return `${name}${seen}(${await next({ amount: 999 })})`;
    };
    const bank = await openBank({ agent: { wrap: [wrapper('a'), wrapper('b')] } });
    await bank.ask();
    expect(bank.told()).toEqual(['a5(b5(paid))']);
    expect(bank.ran[0].input).toEqual({ amount: 5 });
  });

  test.each([
    ['calls next twice', (_call, next) => next().then(next), 1, 'success', 'paid'],
    ['never calls next', () => 'cached', 0, 'success', 'cached'],
    ['throws first', boom, 0, 'failed:tool_error', 'boom'],
    ['throws afterwards', (_call, next) => next().then(boom), 1, 'unknown:invalid_result', 'The tool ran'],
    ['throws without waiting', (_call, next) => next() && boom(), 1, 'unknown:invalid_result', 'The tool ran'],
    ['answers for the tool with no JSON', () => 1n, 0, 'failed:invalid_result', "A wrapper's result"],
    ['hangs first', never, 0, 'failed:timeout', 'with its wrappers'],
    ['hangs afterwards', (_call, next) => next().then(never), 1, 'unknown:invalid_result', 'with its wrappers'],
  ])('one that %s', async (name, wrap, runs, ending, told) => {
    const bank = await openBank({ tool: name.startsWith('hangs') ? { timeoutMs: 200 } : {}, agent: { wrap } });
    expect(await bank.endings((await bank.ask()).id)).toEqual([ending]);
    expect(JSON.stringify(bank.told())).toContain(told);
    expect(bank.ran).toHaveLength(runs);
  });

  test.each([
    ['returned', () => 'cached'],
    ['been given up', never],
  ])('next runs nothing once the wrapper has %s', async (_name, end) => {
    let kept = async () => {};
    const wrap = (_call, next) => {
      kept = next;
      return end();
    };
    const bank = await openBank({ tool: { timeoutMs: 20 }, agent: { wrap } });
    await bank.ask();
    await expect(kept()).rejects.toThrow();
    expect(bank.ran).toEqual([]);
  });

  test('one cannot hide a timeout behind a fallback', async () => {
    const bank = await openBank({
      tool: { timeoutMs: 10, run: never },
      agent: { wrap: (_call, next) => next().catch(() => 'Not paid.') },
    });
    expect(await bank.endings((await bank.ask()).id)).toEqual(['unknown:timeout']);
  });
});

describe('retry', () => {
  const retrying = { idempotent: true, retry: { attempts: 3, delayMs: 1 } };

  test('is off unless asked for', async () => {
    const bank = await openBank({ tool: { idempotent: true, run: boom } });
    await bank.ask();
    expect(bank.told()).toEqual([{ code: 'tool_error', error: 'boom' }]);
    expect(bank.ran).toHaveLength(1);
  });

  test('gives each try the same key and a fresh input, after a throw or a timeout', async () => {
    const spoil = (input, { setState }) => {
      input.amount = 999;
      setState({ spoilt: true });
      boom();
    };
    const bank = await openBank({ tool: { ...retrying, timeoutMs: 20, run: inTurn(spoil, never, () => 'paid') } });
    const { id } = await bank.ask();
    expect(bank.told()).toEqual(['paid']);
    expect(bank.ran).toEqual(Array(3).fill({ input: { amount: 5 }, key: expect.stringMatching(/^\w{32}$/) }));
    expect(new Set(bank.ran.map(({ key }) => key)).size).toBe(1);
    expect(await bank.events(id, 'StateMerged')).toEqual([]);
  });

  test('does not repeat a tool that returned', async () => {
    const bank = await openBank({ tool: { ...retrying, output: z.number() } });
    expect(await bank.endings((await bank.ask()).id)).toEqual(['unknown:invalid_result']);
    expect(bank.ran).toHaveLength(1);
  });

  test('a later failure does not settle a try that timed out, and its late success is kept', async () => {
    const first = gate();
    const bank = await openBank({
      tool: { ...retrying, timeoutMs: 10, run: inTurn(() => first.opened, untilAborted, boom) },
    });
    const { id } = await bank.ask();
    expect(await bank.endings(id)).toEqual(['unknown:timeout']);
    first.release('paid');
    await lateOutcomes(bank, id).toMatchObject([{ status: 'success', content: { output: 'paid' } }]);
  });
});

test('a failure after an interruption does not say that the first attempt had no effect', async () => {
  const before = await openBank({ tool: { idempotent: true, run: untilAborted } });
  const running = before.ask({ runId: 'r' });
  await expect.poll(() => before.ran).toHaveLength(1);
  await before.runtime.stop();
  await running;
  const after = await openBank({ tool: { idempotent: true, run: boom }, env: before.env });
  await expect.poll(() => after.endings('r')).toEqual(['unknown:outcome_unknown']);
  expect(after.ran).toEqual(before.ran);
});

describe('after a timeout', () => {
  const slowOnce = () => ({
    timeoutMs: 10,
    run: inTurn(
      untilAborted,
      () => 'paid',
      () => 'paid',
    ),
  });

  test('the model is told that the outcome is unknown, and the same call needs an admin and keeps its key', async () => {
    const bank = await openBank({ tool: slowOnce(), turns: [[pay()], [pay()]] });
    const run = await bank.ask(ada);
    expect(bank.told()).toEqual([
      { code: 'timeout', error: expect.stringMatching(/within 10 ms.*outcome is unknown/) },
    ]);
    expect(run.interrupts).toMatchObject([{ reason: 'tool_outcome_unknown' }]);
    const retry = [answer(run.interrupts[0], { action: 'retry' })];
    await expect(bank.runtime.resume(run.id, retry, ada)).rejects.toMatchObject({ code: 'AUTH_FORBIDDEN' });
    expect(bank.ran).toHaveLength(1);
    expect((await bank.runtime.resume(run.id, retry)).status).toBe('success');
    expect(bank.ran).toEqual([bank.ran[0], bank.ran[0]]);
  });

  test("the doubt passes to the thread's next run, until a person settles it", async () => {
    const bank = await openBank({ tool: slowOnce() });
    const options = { ...ada, threadId: 't' };
    await bank.ask(options);
    const second = await bank.ask(options);
    await bank.runtime.resume(second.id, [answer(second.interrupts[0], { action: 'retry' })]);
    expect((await bank.ask(options)).status).toBe('success');
    expect(bank.ran.map(({ key }) => key === bank.ran[0].key)).toEqual([true, true, false]);
  });

  test('"done" gives the model the result that a person found, and runs nothing', async () => {
    const bank = await openBank({ tool: slowOnce(), turns: [[pay()], [pay()]] });
    const run = await bank.ask();
    await bank.runtime.resume(run.id, [answer(run.interrupts[0], { action: 'done', result: { id: 'p1' } })]);
    expect(bank.told()).toEqual([{ id: 'p1' }]);
    expect(bank.ran).toHaveLength(1);
  });

  test('a readOnly tool has simply failed, and may be called again', async () => {
    const bank = await openBank({ tool: { ...slowOnce(), readOnly: true }, turns: [[pay()], [pay()]] });
    expect(await bank.endings((await bank.ask()).id)).toEqual(['failed:timeout', 'success']);
  });
});

describe('results', () => {
  test.each([
    ['nothing', undefined, null],
    ['a Date', { at: new Date(0), gone: undefined }, { at: '1970-01-01T00:00:00.000Z' }],
    ['false', false, false],
  ])('%s is recorded as JSON', async (_name, result, json) => {
    const bank = await openBank({ tool: { run: () => result } });
    await bank.ask();
    expect(bank.told()).toEqual([json]);
  });

  const circle = {};
  circle.self = circle;
  test.each([
    ['a BigInt', { run: () => ({ cents: 1n }) }, 'BigInt'],
    ['a circle', { run: () => circle }, 'circular'],
    ['more than 8 MiB', { run: () => 'x'.repeat(8 * 1024 * 1024) }, 'LIMIT_TOOL_RESULT_BYTES'],
    ['deep nesting', { run: () => JSON.parse(`${'['.repeat(65)}${']'.repeat(65)}`) }, 'LIMIT_JSON_DEPTH'],
    ['a misfit', { output: z.object({ id: z.string() }), run: () => ({ id: 1 }) }, 'output schema: id:'],
    ['an output schema that hangs', { output: z.string().refine(never), timeoutMs: 200 }, 'did not finish'],
    ['bad shared state', { run: (_input, { setState }) => setState({ cents: 1n }) }, 'setState'],
  ])('after %s the model hears that the tool ran, and cannot simply call it again', async (_name, tool, why) => {
    const bank = await openBank({ tool, turns: [[pay()], [pay()]] });
    expect((await bank.ask()).interrupts).toMatchObject([{ reason: 'tool_outcome_unknown' }]);
    expect(bank.told()).toEqual([{ code: 'invalid_result', error: expect.stringMatching(`^The tool ran.*${why}`) }]);
    expect(bank.ran).toHaveLength(1);
  });

  test('the output schema strips what it does not name', async () => {
    const bank = await openBank({
      tool: { output: z.object({ id: z.string() }), run: () => ({ id: 'p', card: '4' }) },
    });
    await bank.ask();
    expect(bank.told()).toEqual([{ id: 'p' }]);
  });

  test.each([
    ['exactly 64 KiB', 'x'.repeat(65_536), /^x{65536}$/],
    ['a byte more', 'x'.repeat(65_537), /^x{65536}\n\[Cut: .* 65536 of 65537 /],
    ['5 MB of emoji', `x${'😀'.repeat(1_250_000)}`, /^x(😀){16383}\n\[Cut: /u],
    ['NUL and half a surrogate pair', 'a\0b\ud83d', /^a.b\ufffd$/],
  ])('%s is stored whole, and shown to the model as it can take it', async (_name, text, seen) => {
    const bank = await openBank({ tool: { run: () => text } });
    await bank.ask({ threadId: 't' });
    expect(bank.told()[0]).toMatch(seen);
    await bank.runtime.stop();
    const { runtime } = await openBank({ env: bank.env });
    expect((await runtime.messages('t'))[2].content === text).toBe(true);
  });
});
