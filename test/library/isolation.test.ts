import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scriptedModel } from 'refold/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { cannotReplay } from '../harness/replaying.ts';
import { ada, answer, calling, openBank, pay } from './bank.ts';

const refusal = (code) => ({ name: 'RefusalError', code });

describe('principals', () => {
  test("someone else's run and thread look as if they did not exist", async () => {
    const { ask, runtime } = await openBank({ tool: { approval: true } });
    const run = await ask({ principal: { id: 'ada', tenant: 'acme' }, threadId: 't' });
    for (const principal of [
      { id: 'bob', tenant: 'acme', scopes: ['*'] },
      { id: 'ada' },
      { id: 'root', tenant: 'other', roles: ['admin'] },
    ]) {
      const who = { principal };
      const approval = [answer(run.interrupts[0], { approved: true })];
      await expect(runtime.get(run.id, who)).rejects.toMatchObject(refusal('RUN_NOT_FOUND'));
      await expect(runtime.cancel(run.id, who)).rejects.toMatchObject(refusal('RUN_NOT_FOUND'));
      await expect(runtime.resume(run.id, approval, who)).rejects.toMatchObject(refusal('RUN_NOT_FOUND'));
      await expect(runtime.messages('t', who)).rejects.toMatchObject(refusal('THREAD_NOT_FOUND'));
      await expect(ask({ ...who, threadId: 't' })).rejects.toThrow('The thread id t is taken');
      await expect(ask({ ...who, runId: run.id })).rejects.toMatchObject(refusal('RUN_ALREADY_EXISTS'));
    }
    expect(await runtime.get(run.id, { principal: { id: 'root', tenant: 'acme', roles: ['admin'] } })).toEqual(run);
  });

  test("a tool acts as whoever started the run, whoever approves, and the agent's scopes guard the start", async () => {
    const bank = await openBank({
      tool: { approval: true, run: (_input, { principal }) => principal },
      agent: { scopes: ['chat'] },
    });
    await expect(bank.ask(ada)).rejects.toMatchObject(refusal('AUTH_FORBIDDEN'));
    const principal = { id: 'ada', scopes: ['chat'], attributes: { plan: 'gold' } };
    const run = await bank.ask({ principal });
    await bank.runtime.resume(run.id, [answer(run.interrupts[0], { approved: true })]);
    expect(bank.told()).toEqual([{ ...principal, roles: [] }]);
  });

  test('a mistake in naming the caller never makes the caller an admin', async () => {
    const { ask, runtime, ran } = await openBank();
    const { id } = await ask();
    const odd = [undefined, null, 'ada', { id: '' }, { id: 'ada', tennant: 'acme' }, { id: 'refold:app' }];
    for (const options of [
      { principle: { id: 'ada' } },
      { id: 'ada' },
      'ada',
      null,
      ...odd.map((principal) => ({ principal })),
    ]) {
      await expect(ask(options)).rejects.toMatchObject(refusal('VALIDATION_FAILED'));
      await expect(runtime.get(id, options)).rejects.toMatchObject(refusal('VALIDATION_FAILED'));
    }
    expect(ran).toHaveLength(1);
  });

  test("a tool can pass on its principal, even the app's own", async () => {
    const run = async (_input, { runId, principal }) => (await bank.runtime.get(runId, { principal })).status;
    const bank = await openBank({ tool: { run } });
    await bank.ask();
    expect(bank.told()).toEqual(['running']);
  });
});

test('a bad request is refused by name, and stores nothing', async () => {
  const { runtime, log } = await openBank();
  for (const [request, message] of [
    [() => runtime.run('nobody', 'Hi'), 'There is no agent "nobody"'],
    [() => runtime.run(undefined, 'Hi'), 'name:'],
    [() => runtime.run('teller'), 'input: must be text or an object'],
    [() => runtime.run('teller', ''), 'input: is empty'],
    [() => runtime.run('teller', { cents: 1n }), 'input: is not JSON'],
    [() => runtime.run('teller', 'Hi', { threadId: 5 }), 'threadId:'],
    [() => runtime.get(undefined), 'runId:'],
    [() => runtime.messages(undefined), 'threadId:'],
    [() => runtime.resume('r', { approved: true }), 'resume:'],
  ]) {
    await expect(request()).rejects.toMatchObject({ name: 'RefusalError', message: expect.stringContaining(message) });
  }
  expect(await log.head()).toBeFalsy();
  await runtime.stop();
  await expect(runtime.run('teller', 'Hi')).rejects.toMatchObject(refusal('SERVICE_UNAVAILABLE'));
});

test('the same run id and input again gives the first run', async () => {
  const { ask, ran } = await openBank();
  const [first, second] = await Promise.all([ask({ runId: 'r' }), ask({ runId: 'r' })]);
  expect([second, await ask({ runId: 'r' })]).toEqual([first, first]);
  expect(ran).toHaveLength(1);
});

describe('what user code mutates', () => {
  function spoil(value) {
    if (typeof value !== 'object' || value === null || value instanceof AbortSignal) return;
    for (const [key, child] of Object.entries(value)) {
      spoil(child);
      if (typeof child !== 'object') value[key] = 'spoilt';
    }
    if (Array.isArray(value)) value.push('spoilt');
  }

  test('reaches neither the next piece of code, nor the model, nor a later read', async () => {
    cannotReplay('Its code spoils the app itself.');
    const seen = [];
    const spoiling =
      (result) =>
      (...given) => {
        seen.push(JSON.stringify(given));
        spoil(given);
        return result;
      };
    let kept = {};
    const scopes = ['pay'];
    const bank = await openBank({
      tool: {
        scopes,
        input: z.object({ to: z.unknown() }),
        approval: spoiling(true),
        run: (...given) => spoiling(kept)(...given),
      },
      agent: {
        instructions: spoiling('Help.'),
        approve: spoiling('allow'),
        wrap: (call, next) => spoiling(next)(call)(),
      },
      turns: [[pay({ to: { name: 'Bob' } })]],
    });
    spoil(scopes);
    const given = () => [
      { messages: [{ role: 'user', content: [{ type: 'text', text: 'Pay.' }] }] },
      { threadId: 't', principal: { id: 'ada', scopes: ['pay'], attributes: { plan: { name: 'gold' } } } },
    ];
    for (let round = 0; round < 2; round++) {
      kept = { receipt: { id: 'p1' } };
      const request = given();
      const running = bank.runtime.run('teller', ...request);
      spoil(request);
      const run = await running;
      const [{ id }, answers] = [run, [answer(run.interrupts[0], { approved: true })]];
      spoil(run);
      seen.push(JSON.stringify(await bank.runtime.get(id)));
      spoil(await bank.runtime.resume(id, answers));
      spoil([answers, kept, await bank.runtime.messages('t')]);
      seen.push(JSON.stringify([await bank.runtime.get(id), await bank.runtime.messages('t')]));
    }
    expect(bank.ran).toHaveLength(2);
    expect(JSON.stringify([seen, bank.model.requests])).not.toContain('spoilt');
  });

  test("includes the prompt, which a model's middleware may add to", async () => {
    const inner = calling([pay()], [pay()]);
    const lengths = [];
    const doStream = (call) => {
      lengths.push(call.prompt[0].content.push({ type: 'text', text: 'Retrieved notes.' }));
      return inner.doStream(call);
    };
    await (await openBank({ agent: { model: { ...inner, doStream } } })).ask({ threadId: 't' });
    expect(lengths).toEqual([2, 2, 2]);
  });
});

test('secrets from the settings reach no result, model, event, table or log line', async () => {
  const env = { JWT_SECRET: 'quote"and/slash-SECRETPART-1', OPENAI_API_KEY: '1234567890123', LOG_LEVEL: 'debug' };
  const leak = `${env.JWT_SECRET} ${encodeURIComponent(env.JWT_SECRET)} ${JSON.stringify(env.JWT_SECRET)}`;
  const fail = () => {
    throw new Error(leak);
  };
  const lines = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => lines.mockRestore());
  const script = [{ toolCalls: [1, 2, 3, 4, 5, 6].map((amount) => pay({ amount })) }, { output: 'a' }];
  const bank = await openBank({
    env,
    tool: {
      input: z.object({ amount: z.number().refine((amount) => amount !== 6, { error: () => leak }) }),
      run({ amount }, { setState }) {
        setState({ leak });
        return amount === 1 ? { [leak]: leak, key: env.OPENAI_API_KEY, count: 1234567890123 } : fail();
      },
    },
    agent: {
      model: scriptedModel(
        ({ messages }) => script[messages.filter(({ role }) => role === 'assistant').length] ?? fail(),
      ),
      instructions: () => leak,
      output: z.string().refine(() => false, { error: () => leak }),
      approve: ({ input: { amount } }) => (amount === 5 ? fail() : { 3: { deny: leak }, 4: { ask: leak } }[amount]),
    },
  });
  const waiting = await bank.ask({ threadId: 't' });
  const ended = await bank.runtime.resume(waiting.id, [answer(waiting.interrupts[0], { approved: true })]);
  expect(ended.error.message).toContain('[hidden]');
  expect(bank.model.requests[1].toolResults[0].value).toMatchObject({ key: '[hidden]', count: 1234567890123 });
  const messages = await bank.runtime.messages('t');
  await bank.runtime.stop();
  const folder = dirname(bank.env.EVENT_STORE_URL.slice('sqlite:'.length));
  const files = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'latin1'));
  expect(files.join()).toContain('[hidden]');
  expect(lines).toHaveBeenCalled();
  expect(
    JSON.stringify([waiting, ended, messages, bank.model.requests, lines.mock.calls, files]).includes('SECRETPART'),
  ).toBe(false);
});
