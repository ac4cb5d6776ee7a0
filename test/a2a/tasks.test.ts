import { once } from 'node:events';
import { createServer } from 'node:http';
import { ListTasksRequest, ListTasksResponse } from '@a2a-js/sdk';
import { agent, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { token } from '../harness/server.ts';
import { carrying, collect, createDesk, DIALECTS, EXTENSION, messageOf, openDesk, questionsOf } from './desk.ts';

const stateOf = ({ status }) => status.state.replace('TASK_STATE_', '');

test('after a restart a task is found by its message, read, subscribed to and continued', async () => {
  const { open } = createDesk();
  const first = await open();
  const message = messageOf('Refund');
  const before = await first.hire('support');
  const [asking, twin] = await Promise.all([before.post(message), before.post(message)]);
  expect(twin).toEqual(asking);
  await first.runtime.stop();

  const desk = await open(first.env);
  const support = await desk.hire('support', DIALECTS[2]);
  expect(await support.post(message)).toEqual(asking);
  expect(await support.get(asking.id)).toEqual(asking);
  const following = support.subscribe(asking.id);
  expect((await following.next()).value.task).toEqual(asking);

  const yes = messageOf('yes', { taskId: asking.id });
  const second = await support.post(yes);
  expect((await collect(following)).map(({ statusUpdate }) => stateOf(statusUpdate))).toEqual([
    'WORKING',
    'INPUT_REQUIRED',
  ]);
  // The same "yes" again does not approve the larger refund.
  expect(await support.post(yes)).toEqual(second);
  await expect(support.send('yes, but half', { taskId: asking.id })).rejects.toThrow('"approve"');
  await expect(support.send('yes', { taskId: asking.id, contextId: 'other' })).rejects.toThrow('contextId');
  await expect(support.send('Hello?', { contextId: asking.contextId })).rejects.toThrow(`cancel task ${asking.id}`);
  const no = messageOf('Deny', { taskId: asking.id });
  const done = await support.post(no);
  expect([stateOf(done), desk.seen.refunds]).toEqual(['COMPLETED', [5]]);
  expect(await support.post(no)).toEqual(done);
});

test('callers see only their own tasks, under the agent that has them, and an erased task is gone', async () => {
  const desk = await openDesk();
  const message = messageOf('Refund');
  const support = await desk.hire('support');
  const task = await support.post(message);
  const others = [
    await token('bob'),
    await token('ada', { tenant: 'acme' }),
    await token('root', { roles: ['admin'] }),
  ];
  for (const bearer of others) {
    const other = await desk.hire('support', DIALECTS[1], bearer);
    const tries = [
      other.get(task.id),
      other.cancel(task.id),
      other.send('yes', { taskId: task.id }),
      collect(other.subscribe(task.id)),
    ];
    expect((await Promise.allSettled(tries)).map(({ reason }) => reason.name)).toEqual(
      Array(4).fill('TaskNotFoundError'),
    );
    await expect(other.send('Hi', { contextId: task.contextId })).rejects.toThrow();
    expect((await other.client.listTasks(ListTasksRequest.fromJSON({}))).totalSize).toBe(0);
    expect((await other.post(message)).id).not.toBe(task.id);
  }
  expect((await desk.raw('GET', `echo/tasks/${task.id}`)).status).toBe(404);
  expect(await support.get(task.id)).toEqual(task);

  await desk.runtime.erase(task.contextId);
  await expect(support.get(task.id)).rejects.toThrow('no task');
  await expect(support.post(message)).rejects.toThrow('messageId');
});

test('a list is paged, filtered, counted, and has the last change first', async () => {
  const desk = await openDesk();
  const support = await desk.hire('support');
  const tasks = [];
  for (const contextId of ['a', 'b', 'c']) tasks.push(await support.send('Refund', { contextId }));
  await support.send('no', { taskId: tasks[0].id });
  const done = await support.send('no', { taskId: tasks[0].id });
  const queued = await support.send('Next', { contextId: 'b' }, { returnImmediately: true });
  await (await desk.hire('echo')).send('Elsewhere');

  for (const { client } of [support, await desk.hire('support', DIALECTS[1])]) {
    const list = async (query) => ListTasksResponse.toJSON(await client.listTasks(ListTasksRequest.fromJSON(query)));
    const ids = async (query) => ((await list(query)).tasks ?? []).map(({ id }) => id);
    const page = await list({ pageSize: 3, includeArtifacts: true });
    expect(page).toMatchObject({ tasks: [queued, done, tasks[2]], pageSize: 3, totalSize: 4 });
    expect(await list({ pageToken: page.nextPageToken })).toEqual({ tasks: [tasks[1]], pageSize: 50, totalSize: 4 });
    expect(await ids({ contextId: 'b' })).toEqual([queued.id, tasks[1].id]);
    expect(await ids({ status: 'TASK_STATE_SUBMITTED' })).toEqual([queued.id]);
    expect(await ids({ status: 'TASK_STATE_WORKING' })).toEqual([]);
    expect(await ids({ status: 'TASK_STATE_REJECTED' })).toEqual([]);
    expect(await ids({ statusTimestampAfter: done.status.timestamp })).toEqual([queued.id, done.id]);
  }
  const { id, contextId, status } = done;
  expect((await desk.raw('GET', 'support/tasks?status=completed&historyLength=0')).body).toEqual({
    tasks: [{ id, contextId, status }],
    nextPageToken: '',
    pageSize: 50,
    totalSize: 1,
  });
  for (const query of [
    'pageSize=101',
    'pageToken=x',
    'status=odd',
    'statusTimestampAfter=soon',
    'contextId=a&contextId=b',
  ]) {
    const { status, body } = await desk.raw('GET', `support/tasks?${query}`);
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(query.split('=')[0])]);
  }
});

test('a stream replaces a reply that was not the last, outlives other streams, and is kept alive', async () => {
  const desk = await openDesk({ SERVER_KEEP_ALIVE_SECONDS: '0.01' });
  const slow = await desk.hire('slow');
  const events = slow.stream('Go');
  const { id } = (await events.next()).value.task;
  await expect.poll(() => desk.seen.working).toBe(1);
  await expect(slow.send('Faster', { taskId: id })).rejects.toThrow('asks nothing');

  const headers = { authorization: `Bearer ${desk.ada}`, 'a2a-version': '1.0' };
  const other = await fetch(`${desk.url}/a2a/agents/slow/tasks/${id}:subscribe`, { method: 'POST', headers });
  for await (const text of other.body.pipeThrough(new TextDecoderStream())) if (text.includes(': keep-alive')) break;

  desk.seen.release();
  const updates = await collect(events);
  expect(updates.flatMap(({ statusUpdate }) => statusUpdate?.status.message?.parts ?? [])).toEqual([
    { text: 'Halfway.' },
  ]);
  let shown = '';
  for (const { artifact, append } of updates.flatMap(({ artifactUpdate }) => artifactUpdate ?? [])) {
    shown = (append ? shown : '') + artifact.parts[0].text;
  }
  expect([shown, desk.seen.stopped]).toEqual(['Finished.', 0]);
});

test('a flow takes data, asks its questions, and gives data or says why it failed', async () => {
  const graph = {
    entry_node: 'ask',
    nodes: [
      {
        key: 'ask',
        type: 'interrupt',
        config: { interrupt_id: 'count', reason: 'input', message: 'How many?', response_schema: { type: 'integer' } },
      },
    ],
  };
  const order = flow({ name: 'order', input: z.object({ item: z.string() }), graph });
  const broken = agent({
    name: 'broken',
    instructions: 'x',
    output: z.object({ n: z.number() }),
    model: scriptedModel(() => 'words'),
  });
  const desk = await openDesk({}, { flows: [order], agents: [broken] });
  for (const dialect of DIALECTS.slice(0, 3)) {
    const client = await desk.hire('order', dialect);
    await expect(client.send([{ data: { item: 1 } }])).rejects.toThrow('input.item');
    await expect(client.send([{ raw: 'AAAA', mediaType: 'image/png' }])).rejects.toThrow('takes no files');
    const asking = await client.send([{ text: 'An order:' }, { data: { item: 'tea' } }]);
    expect(asking.status.message.parts).toEqual([{ text: 'How many?' }]);
    expect(questionsOf(asking)).toMatchObject([{ input: { item: 'tea' }, responseSchema: { type: 'integer' } }]);
    await expect(client.send('many', { taskId: asking.id })).rejects.toThrow('answers.0.payload');
    expect((await client.send('3', { taskId: asking.id })).artifacts[0].parts).toEqual([{ data: 3 }]);
  }
  const failed = await (await desk.hire('broken')).send('Count');
  expect([stateOf(failed), failed.artifacts]).toEqual(['FAILED', undefined]);
  expect(failed.status.message.metadata[EXTENSION]).toEqual({ errorCode: 'invalid_output' });
});

test('files reach the thread as attachments, and a link is downloaded once, within the rules for outbound calls', async () => {
  let downloads = 0;
  const files = createServer((req, res) => {
    downloads += 1;
    res.writeHead(req.url === '/gone' ? 404 : 200, { 'content-type': 'text/csv; charset=utf-8' });
    res.end(req.url === '/half' ? 'x'.repeat(3000) : 'a,b');
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void files.close().closeAllConnections());
  await once(files, 'listening');
  const link = (path) => ({ url: `http://127.0.0.1:${files.address().port}${path}` });
  const desk = await openDesk({ LIMIT_BODY_BYTES: '5000' });
  await expect((await desk.hire('echo')).send([link('/a.csv')])).rejects.toThrow('OUTBOUND_ALLOW');
  expect(downloads).toBe(0);

  const admin = await token('root', { roles: ['admin'] });
  for (const dialect of DIALECTS) {
    const echo = await desk.hire('echo', dialect, admin);
    const message = messageOf([
      { text: 'See' },
      { data: { n: 1 } },
      { raw: 'iVBORw==', mediaType: 'image/png' },
      link('/a.csv'),
    ]);
    const task = await echo.post(message);
    await echo.post(message);
    expect((await desk.runtime.messages(task.contextId))[0].content).toEqual([
      { type: 'text', text: 'See' },
      { type: 'text', text: '{"n":1}' },
      { type: 'image', source: { type: 'data', value: 'iVBORw==', mimeType: 'image/png' } },
      { type: 'document', source: { type: 'data', value: btoa('a,b'), mimeType: 'text/csv' } },
    ]);
    expect(task.history[0].parts[2]).toEqual(message.parts[2]);
  }
  expect(downloads).toBe(DIALECTS.length);
  const echo = await desk.hire('echo', DIALECTS[0], admin);
  await expect(echo.send([link('/gone')])).rejects.toThrow('404');
  await expect(echo.send([link('/half'), link('/half')])).rejects.toThrow('parts.1.url');
  await expect(echo.send(Array(17).fill(link('/a.csv')))).rejects.toThrow('at most 16');
});

test('a token cannot speak for another person, and a chain that is circular or too deep is refused with its path', async () => {
  const desk = await openDesk({ LIMIT_DELEGATION_DEPTH: '2' });
  const boss = { id: 'boss', scopes: ['*'] };
  await expect((await desk.hire('vault')).send('Open', carrying({ onBehalfOf: boss }))).rejects.toThrow('vault:open');
  const managed = await desk.hire('managed');
  const task = await managed.send('Refund');
  const answers = [{ questionId: questionsOf(task)[0].id, payload: { approved: true }, by: boss }];
  await expect(managed.send('.', { taskId: task.id, ...carrying({ answers }) })).rejects.toThrow('not yours');
  expect(desk.seen.refunds).toEqual([]);

  const echo = await desk.hire('echo');
  await expect(echo.send('Hi', carrying({ chain: ['echo'], sourceAgentCode: 'b' }))).rejects.toThrow(
    'circular: echo → b → echo',
  );
  await expect(echo.send('Hi', carrying({ chain: ['a', 'b', 'c'] }))).rejects.toThrow(
    '(LIMIT_DELEGATION_DEPTH): a → b → c → echo',
  );
  expect(stateOf(await echo.send('Hi', carrying({ chain: ['a', 'b'] })))).toBe('COMPLETED');
});

test('of several open approvals, a plain reply answers the one that the words ask', async () => {
  const paid = [];
  const pay = tool({
    description: 'Pay.',
    input: z.object({ n: z.number() }),
    approval: true,
    run: async ({ n }) => paid.push(n),
  });
  const model = scriptedModel([{ toolCalls: [1, 2, 3].map((n) => ({ name: 'bank.pay', input: { n } })) }, 'Paid.']);
  const payer = agent({
    name: 'payer',
    instructions: 'Pay.',
    services: [service({ name: 'bank', tools: { pay } })],
    model,
  });
  const client = await (await openDesk({}, { agents: [payer] })).hire('payer');
  const { id: taskId, status } = await client.send('Pay');
  expect(status.message.parts[0].text).toContain('bank.pay with {"n":1}');
  const rest = questionsOf(await client.send('yes', { taskId }));
  expect([paid, rest.map(({ input }) => input.n)]).toEqual([[1], [2, 3]]);
  const answers = [
    { questionId: rest[0].id, resolution: 'cancelled' },
    { questionId: rest[1].id, payload: { approved: true } },
  ];
  expect([stateOf(await client.send('.', { taskId, ...carrying({ answers }) })), paid]).toEqual(['COMPLETED', [1, 3]]);
});
