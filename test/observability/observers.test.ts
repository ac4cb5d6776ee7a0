import { agent, app, flow } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { echo, inTurns, openBank, pay } from '../delegating/office.ts';
import { open, serve, token } from '../harness/server.ts';
import { captureLogs } from './logs.ts';

const NAMES = ['stepStarted', 'stepOutput', 'stepEnded', 'stepFailed'];
const each = (observer) => Object.fromEntries(NAMES.map((name) => [name, (step) => observer(name, step)]));

function recording() {
  const seen = [];
  const lines = () => seen.map(({ told, path, status = '' }) => `${told} ${path} ${status}`.trim());
  return { seen, lines, observe: each((told, step) => void seen.push({ told, ...step })) };
}

test('observers hear of each step in order, and a second node that shares the store repeats none', async () => {
  const { seen, lines, observe } = recording();
  const { bank } = openBank({
    run: (_input, { progress }) => {
      progress('Counting.');
      throw new Error('No money.');
    },
  });
  const model = scriptedModel(
    [{ toolCalls: [pay(5)] }, { text: 'So sorry.', usage: { inputTokens: 7, outputTokens: 3 } }],
    { chunkDelayMs: 0 },
  );
  const shop = app({ agents: [agent({ name: 'teller', model, services: [bank] })], observe });
  const { runtime, env } = await open(shop);
  const other = await open(shop, { env });
  const { id } = await runtime.run('teller', 'Pay.', { threadId: 't' });
  await expect.poll(() => other.runtime.get(id)).toMatchObject({ status: 'success' });
  await Promise.all([runtime.stop(), other.runtime.stop()]);
  expect(lines().filter((line) => line !== 'stepOutput teller/turn-1')).toEqual([
    'stepStarted teller',
    'stepStarted teller/turn-1',
    'stepEnded teller/turn-1 success',
    'stepStarted teller/call-1',
    'stepOutput teller/call-1',
    'stepFailed teller/call-1 failed',
    'stepStarted teller/turn-2',
    'stepOutput teller/turn-2',
    'stepOutput teller/turn-2',
    'stepEnded teller/turn-2 success',
    'stepEnded teller success',
  ]);
  expect(seen.filter(({ kind }) => kind === 'tool')).toMatchObject([
    {
      runId: id,
      traceId: expect.any(String),
      agent: 'teller',
      threadId: 't',
      name: 'bank.pay',
      attempt: 1,
      input: { amount: 5 },
    },
    { chunk: { kind: 'progress', text: 'Counting.' } },
    { error: { code: 'tool_error', message: 'No money.' }, final: true, durationMs: expect.any(Number) },
  ]);
  expect(seen.slice(-4, -1)).toMatchObject([
    { chunk: { kind: 'text', text: 'So ' } },
    { chunk: { kind: 'text', text: 'sorry.' } },
    { output: 'So sorry.', usage: { inputTokens: 7, outputTokens: 3 } },
  ]);
});

test('each attempt is told, and a retry tells nothing of the steps that it keeps', async () => {
  const { seen, lines, observe } = recording();
  let tries = 0;
  const { bank } = openBank({
    idempotent: true,
    run: () => (++tries <= 2 ? Promise.reject(new Error('Busy.')) : 'paid'),
  });
  const config = { server_code: 'bank', tool_name: 'pay', input: { amount: 1 }, retry: { attempts: 2, delay_ms: 1 } };
  const nodes = [
    { key: 'think', type: 'llm', config: { prompt: 'Think.' } },
    { key: 'pay', type: 'tool', config },
  ];
  const paying = flow({ name: 'paying', graph: { entry_node: 'think', nodes, edges: [{ from: 'think', to: 'pay' }] } });
  const shop = app({ flows: [paying], services: [bank], offlineModel: scriptedModel(['Yes.']), observe });
  const { runtime, api } = await serve(shop);
  const { id } = await runtime.run('paying', {}, { principal: { id: 'ada' } });
  expect(seen.filter(({ told }) => told === 'stepFailed')).toMatchObject([
    { attempt: 1, final: false },
    { attempt: 2, final: true },
  ]);
  seen.length = 0;
  const { body } = await api('POST', `/api/runs/${id}/retry`, { token: await token('ada') });
  await expect.poll(() => runtime.get(body.data.run_id)).toMatchObject({ status: 'success' });
  // The loop is entered again, and its model turn is kept.
  expect(lines()).toEqual(['stepStarted think', 'stepEnded think success', 'stepStarted pay', 'stepEnded pay success']);
});

const MISBEHAVING = {
  throws: () => {
    throw Object.create(null);
  },
  rejects: () => Promise.reject(new Error('Down.')),
  hangs: () => new Promise(() => {}),
};

test.each(Object.keys(MISBEHAVING))(
  'one that changes its argument and %s harms no run, and is logged once',
  async (how) => {
    const logs = captureLogs();
    const observe = each((_told, step) => {
      for (const part of [step, step.input, step.chunk, step.usage])
        Object.assign(part ?? {}, { amount: 99, text: 'Forged.' });
      return MISBEHAVING[how]();
    });
    const { bank, paid } = openBank();
    const teller = agent({ name: 'teller', model: inTurns([pay(5)]), services: [bank] });
    const { runtime } = await open(app({ agents: [teller], observe }), {
      env: { LOG_LEVEL: 'warn', LIMIT_HOOK_TIMEOUT_MS: '1' },
    });
    for (let count = 0; count < 3; count++)
      expect(await runtime.run('teller', 'Pay.')).toMatchObject({ output: 'paid 5' });
    expect(paid).toEqual([5, 5, 5]);
    const complaints = () => logs().filter(({ observer }) => observer);
    await expect
      .poll(() =>
        complaints()
          .map(({ observer }) => observer)
          .sort(),
      )
      .toEqual(['stepEnded', 'stepOutput', 'stepStarted']);
    expect(complaints()[0]).toMatchObject({ runId: expect.any(String), traceId: expect.any(String) });
  },
);

test('the calls that have not finished are bounded', async () => {
  const logs = captureLogs();
  let calls = 0;
  const stepOutput = () => new Promise(() => calls++);
  const talker = agent({ name: 'talker', model: scriptedModel(['word '.repeat(1100)], { chunkDelayMs: 0 }) });
  const { runtime } = await open(app({ agents: [talker], observe: { stepOutput } }), {
    env: { LOG_LEVEL: 'warn', LIMIT_HOOK_TIMEOUT_MS: '600000' },
  });
  await runtime.run('talker', 'Talk.');
  expect([calls, logs().map(({ msg }) => msg)]).toEqual([1000, [expect.stringContaining('stepOutput was skipped')]]);
});

test('a misspelt observer stops the start', async () => {
  await expect(open(app({ agents: [echo('clerk')], observe: { stepStart: () => {} } }))).rejects.toThrow(
    /observe.*stepStart/,
  );
});
