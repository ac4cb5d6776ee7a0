import { expect, test } from 'vitest';
import { eventsIn } from './client.ts';
import { CONFIRM, openDesk, refusal, user } from './desk.ts';

const turns = (...texts) => texts.flatMap((text) => [`user: ${text}`, `assistant: Re ${text}`]);

async function busyDesk(options = {}) {
  const desk = await openDesk(options);
  const client = desk.client();
  await client.say('hi');
  const tab = desk.client({ initialMessages: client.messages });
  await client.type('a PAUSE').begin({ runId: 'r' }).sees('Re a ');
  return { desk, client, tab };
}

test("queues a second tab's message behind the turn that it has not seen", async () => {
  const { desk, client, tab } = await busyDesk();
  await tab.type('b').begin({ runId: 'second' }).hears('RUN_STARTED');
  await desk.reach('second', 'queued');
  desk.gate.open();
  for (const each of [client, tab]) expect((await each.finish()).outcome).toBe('success');
  expect(await desk.stored()).toEqual(turns('hi', 'a PAUSE', 'b'));
  expect(desk.asked()).toEqual([...turns('hi', 'a PAUSE'), 'user: b']);
  expect(tab.lines).toEqual(await desk.stored());
});

test('keeps the history whole when one client drops its streams and goes on typing', async () => {
  const { desk, client } = await busyDesk();
  for (const text of ['b', 'c']) {
    await client.drop();
    await client.type(text).begin().hears('RUN_STARTED');
  }
  desk.gate.open();
  expect((await client.finish()).result).toBe('Re c');
  expect(client.lines).toEqual(turns('hi', 'a PAUSE', 'b', 'c'));
  expect(await desk.stored()).toEqual(client.lines);
});

test.for(['refund', 'confirm'])('shows a queued client that the run ahead has stopped for %s', async (tool) => {
  const desk = await openDesk();
  const client = desk.client().type(`do slow, ${tool}`).begin(CONFIRM);
  await client.sees('desk_slow');
  await client.drop();
  await client.type('next').begin(CONFIRM).hears('RUN_STARTED');
  desk.gate.open();
  const [toolCallId] = (await client.finish()).last.outcome.pendingToolCallIds ?? [];
  expect(client.pendingInterrupts).toHaveLength(toolCallId ? 0 : 1);
  if (toolCallId) client.addMessage({ id: 'own', role: 'tool', toolCallId, content: 'yes' });
  await client.approve(CONFIRM);
  expect(client.lines.slice(-3)).toEqual(['assistant: Done.', ...turns('next')]);
  expect(await desk.stored()).toEqual(client.lines);
  expect(await desk.read('/api/runs')).toHaveLength(2);
});

test('refuses a run past the queue limit, and leaves out one that is cancelled in the queue', async () => {
  const { desk, client, tab } = await busyDesk({ env: { LIMIT_QUEUED_PER_THREAD: '1' } });
  await tab.type('b').begin({ runId: 'second' }).hears('RUN_STARTED');
  const over = await desk.post({ runId: 'third', messages: [user('c', 'c')] });
  expect(over).toMatchObject(refusal(409, 'THREAD_UNAVAILABLE', 'LIMIT_QUEUED_PER_THREAD'));
  expect(await desk.read('/api/runs/third')).toBeNull();
  await desk.cancel('second');
  expect((await tab.finish()).outcome).toBe('cancelled');
  desk.gate.open();
  await client.finish();
  expect(await desk.stored()).toEqual(turns('hi', 'a PAUSE'));
});

test('under reject, refuses a second message and takes it under the same id later', async () => {
  const { desk, client } = await busyDesk({ onBusy: 'reject' });
  const second = { runId: 'second', messages: [user('b', 'b')] };
  expect(await desk.post(second)).toMatchObject(refusal(409, 'THREAD_UNAVAILABLE', 'busy'));
  desk.gate.open();
  await client.finish();
  expect(eventsIn((await desk.post(second)).text).at(-1).result).toBe('Re b');
  expect(await desk.stored()).toEqual(turns('hi', 'a PAUSE', 'b'));
});

test('under replace, cancels the run and keeps its question', async () => {
  const { desk, client, tab } = await busyDesk({ onBusy: 'replace' });
  await tab.say('b');
  expect((await client.finish()).outcome).toBe('cancelled');
  expect(tab.lines).toEqual([...turns('hi'), 'user: a PAUSE', ...turns('b')]);
  expect(await desk.stored()).toEqual(tab.lines);
});

test('under replace, a new message withdraws an approval', async () => {
  const desk = await openDesk({ onBusy: 'replace' });
  await desk.client().say('do refund', {}, 'interrupt');
  await desk.client().say('b');
  expect(desk.asked().slice(2)).toEqual([expect.stringContaining('cancelled'), 'user: b']);
  expect(desk.ran).toEqual([]);
});

test.for([
  ['queue', { success: 4 }],
  ['reject', { success: 1, THREAD_UNAVAILABLE: 3 }],
  ['replace', { success: 1, cancelled: 3 }],
])('applies %s to four messages that reach two nodes at once', async ([onBusy, expected]) => {
  const desk = await openDesk({ onBusy });
  const nodes = [desk, await desk.second()];
  const counts = {};
  const requests = [0, 1, 2, 3].map(async (n) => {
    const { body, text } = await nodes[n % 2].post({ runId: `r${n}`, messages: [user(`u${n}`, `${n} PAUSE`)] });
    const outcome = body?.code ?? eventsIn(text).at(-1).outcome.type;
    counts[outcome] = (counts[outcome] ?? 0) + 1;
  });
  const { success, ...others } = expected;
  await expect.poll(() => counts).toEqual(others);
  desk.gate.open();
  await Promise.all(requests);
  expect(counts).toEqual(expected);
  const lines = await desk.stored();
  const replies = lines.filter((line) => line.startsWith('assistant'));
  expect(replies).toHaveLength(success);
  for (const reply of replies) expect(lines[lines.indexOf(reply) - 1]).toBe(reply.replace('assistant: Re', 'user:'));
});

test('answers once a message that is sent twice at once under two run ids', async () => {
  const desk = await openDesk();
  const tabs = [1, 2, 3].map(() => desk.client({ initialMessages: [user('u', 'do slow')] }).begin());
  for (const tab of tabs) await tab.hears('RUN_STARTED');
  desk.gate.open();
  for (const tab of tabs) {
    expect((await tab.finish()).result).toBe('Done.');
    expect(tab.lines).toEqual(['user: do slow', 'assistant: desk_slow()', 'tool: at last', 'assistant: Done.']);
  }
  expect(await desk.read('/api/runs')).toHaveLength(1);
});
