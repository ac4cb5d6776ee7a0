import { agent, app, service, start, tool } from 'refold';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { open } from '../harness/server.ts';
import { ada, answer, calling, logOf, never, pay } from './bank.ts';

const bank = service({
  name: 'bank',
  tools: { pay: tool({ input: z.object({ amount: z.number() }), approval: true, run: () => 'paid' }) },
});
const agents = [
  agent({ name: 'teller', services: [bank], model: calling([pay()]) }),
  agent({ name: 'greeter', model: calling() }),
];
const QUICK = { WORKER_LEASE_SECONDS: '0.5' };
const patiently = (look) => expect.poll(look, { timeout: 8000 });

async function hooked(on, env = QUICK) {
  const opened = await open(app({ agents, on }), { env });
  const log = await logOf(opened.env);
  const types = async (id) => (await log.read(`run-${id}`, 0)).map(({ event }) => event.type);
  return { ...opened, log, types };
}

test('each hook is told once by one of two processes, and not again after a restart', async () => {
  const heard = [];
  const on = { approvalRequested: (news) => heard.push(news), runEnded: (news) => heard.push(news) };
  const { runtime, env } = await hooked(on);
  const other = await hooked(on, env);
  const { id, interrupts } = await runtime.run('teller', 'Pay.', { ...ada, threadId: 't' });
  await patiently(() => heard).toMatchObject([{ ...ada, runId: id, agent: 'teller', interrupt: interrupts[0] }]);
  await other.runtime.resume(id, [answer(interrupts[0], { approved: true })]);
  await patiently(() => heard[1]).toMatchObject({ runId: id, threadId: 't', status: 'success', output: 'Done.' });
  await Promise.all([runtime.stop(), other.runtime.stop()]);

  const next = await (await hooked(on, env)).runtime.run('greeter', 'Hi.');
  await patiently(() => heard.map(({ runId }) => runId)).toEqual([id, id, next.id]);
  expect(new Set(heard.map(({ key }) => key)).size).toBe(3);
});

test('one that throws or hangs fails alone, and is called again with the same key', async () => {
  const calls = [];
  const runEnded = ({ runId, key, signal }) => {
    const isFirst = !calls.some((call) => call.runId === runId);
    calls.push({ runId, key, signal, at: Date.now() });
    if (isFirst && runId === 'throws') throw new Error('The chat is down.');
    return isFirst && runId === 'hangs' ? never() : undefined;
  };
  const { runtime } = await hooked({ runEnded }, { ...QUICK, LIMIT_HOOK_TIMEOUT_MS: '50' });
  for (const runId of ['hangs', 'throws', 'works']) {
    expect((await runtime.run('greeter', 'Hi.', { runId })).status).toBe('success');
  }
  await patiently(() => calls.length).toBe(5);
  for (const id of ['hangs', 'throws']) {
    const [first, second] = calls.filter(({ runId }) => runId === id);
    expect([second.key, first.signal.aborted]).toEqual([first.key, id === 'hangs']);
    expect(second.at - first.at).toBeGreaterThanOrEqual(1000);
  }
});

test('a call that a crash came before or cut off is made by the next process', async () => {
  const keys = [];
  const on = { approvalRequested: ({ key }) => keys.push(key) };
  const whole = await hooked(on);
  await whole.runtime.run('teller', 'Pay.');
  await patiently(() => keys.length).toBe(1);
  await whole.runtime.stop();
  const stored = await whole.log.readAll(null, 1000);
  for (const type of ['HooksOwed', 'HookStarted']) {
    const { runtime, env, log } = await hooked({});
    await runtime.stop();
    const kept = stored.slice(0, stored.findIndex(({ event }) => event.type === type) + 1);
    for (const each of kept) await log.append(each.stream, each.version - 1, [each]);
    await hooked(on, env);
  }
  await patiently(() => keys).toEqual([keys[0], keys[0], keys[0]]);
});

test('a new hook hears nothing of the past, and misses nothing that a process without it does later', async () => {
  const old = await hooked(undefined);
  const past = await old.runtime.run('greeter', 'Hi.');
  const waiting = await old.runtime.run('teller', 'Pay.');
  await old.runtime.stop();
  expect([...(await old.types(past.id)), ...(await old.types(waiting.id))].join()).not.toContain('Hook');

  const heard = [];
  const hear = ({ runId, status = 'asked' }) => heard.push(`${runId} ${status}`);
  const { runtime } = await hooked({ approvalRequested: hear, runEnded: hear }, old.env);
  await runtime.cancel(waiting.id);
  const { id } = await runtime.run('teller', 'Pay.');
  await (await hooked(undefined, old.env)).runtime.cancel(id);
  const expected = [`${waiting.id} cancelled`, `${id} asked`, `${id} cancelled`];
  await patiently(() => heard.toSorted()).toEqual(expected.toSorted());
});

test('a misspelt hook is refused at the start', async () => {
  await expect(start(app({ agents, on: { runEnd() {} } }))).rejects.toThrow('runEnd');
});
