import { once } from 'node:events';
import { request } from 'node:http';
import { setImmediate as nextTick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { answer } from './client.ts';
import { openDesk, refusal, user } from './desk.ts';

const look = [{ name: 'desk.set', input: { value: 'a' } }];
const MOMENTS = {
  'its reasoning': { seen: 'reasoning: I ', script: [{ reasoning: 'I PAUSE here', toolCalls: look }, 'Done.'] },
  'a sentence': { seen: 'Half a ', script: [{ reasoning: 'Hm.', toolCalls: look }, 'Half a PAUSE sentence.'] },
  'a tool': {
    seen: 'tool: set',
    script: [{ toolCalls: [...look, { name: 'desk.slow', input: { value: '' } }] }, 'Done.'],
  },
};

const attachments = Object.keys(MOMENTS).flatMap((moment) =>
  ['this node', 'another node'].map((node) => [moment, node]),
);

test.for(attachments)('leaves every client with the whole run once, attaching in %s on %s', async ([moment, where]) => {
  const desk = await openDesk({ script: MOMENTS[moment].script });
  const first = desk
    .client({ initialState: { cart: 1 } })
    .type('go')
    .begin({ runId: 'r' });
  await first.sees(MOMENTS[moment].seen);
  await first.drop();
  const node = where === 'this node' ? desk : await desk.second();
  const holding = () => node.client({ initialMessages: first.messages, initialState: first.state });
  const attach = () => [
    holding().begin({ runId: 'r' }),
    holding().watch('r'),
    node.client().watch('r'),
    node.client().begin({ runId: 'r' }),
    node.client().begin(),
  ];
  const during = [...attach(), holding().begin()];
  for (const client of during) await client.hears('MESSAGES_SNAPSHOT');
  if (node === desk) for (const client of during) await expect.poll(() => client.lines).toEqual(first.lines);
  desk.gate.open();
  await desk.reach('r', 'success');

  const record = node.client();
  await record.send();
  expect(record.lines.filter((line) => !line.startsWith('reasoning'))).toEqual(await desk.stored());
  for (const client of [...during, ...attach()]) {
    expect((await client.finish()).outcome).toBe('success');
    expect(client.lines).toEqual(record.lines);
    expect(client.state).toEqual({ cart: 1, a: true });
  }
  expect(desk.model.requests).toHaveLength(2);
});

test('gives the whole text once to clients that attach at any moment of a quick run', async () => {
  const desk = await openDesk();
  const initialMessages = [user('u', 'do look:A look:B, look:C')];
  const clients = [];
  for (let count = 0; count < 20; count++) {
    clients.push(desk.client({ initialMessages }).begin({ runId: 'r' }));
    await nextTick();
  }
  for (const client of clients) {
    expect((await client.finish()).outcome).toBe('success');
    expect(client.lines.toSorted()).toEqual((await desk.stored()).toSorted());
  }
  expect(desk.ran).toHaveLength(3);
});

test.for(['r', 'new'])('lets a client that came back as %s stop the run by that id', async (runId) => {
  const desk = await openDesk();
  const client = desk.client().type('a PAUSE b').begin({ runId: 'r' });
  await client.sees('Re a ');
  await client.drop();
  await client.begin({ runId }).hears('"delta":"Re a "');
  expect((await desk.cancel(runId)).body.data.status).toBe('cancelled');
  expect((await client.finish()).last).toMatchObject({ runId, outcome: { type: 'cancelled' } });
  expect(client.lines).toEqual(['user: a PAUSE b', 'assistant: Re a ']);
});

test('stops a resumed run by the id of the resume', async () => {
  const desk = await openDesk();
  const client = desk.client();
  await client.say('do refund, slow', { runId: 'r' }, 'interrupt');
  await client.begin({ runId: 'new', resume: [answer(client.pendingInterrupts[0])] }).sees('desk_slow');
  await desk.cancel('new');
  expect((await client.finish()).outcome).toBe('cancelled');
  await desk.reach('r', 'cancelled');
});

test('completes a reply that was cut off when its client sends the next message', async () => {
  const desk = await openDesk();
  const client = desk.client().type('a PAUSE b').begin({ runId: 'r' });
  await client.sees('Re a ');
  await client.drop();
  desk.gate.open();
  await desk.reach('r', 'success');
  await client.say('next');
  expect(client.lines).toEqual(['user: a PAUSE b', 'assistant: Re a PAUSE b', 'user: next', 'assistant: Re next']);
});

test('refuses a run id that comes with other input', async () => {
  const desk = await openDesk();
  const client = desk.client({ initialState: { cart: 1 } });
  await client.type('yes', 'u').send({ runId: 'r' });
  const same = { runId: 'r', messages: [user('u', 'yes')], state: { cart: 1 } };
  expect((await desk.post(same)).status).toBe(200);
  expect((await desk.post({ ...same, messages: [user('renamed', 'yes')] })).status).toBe(200);
  for (const change of [
    { messages: [user('u', 'no')] },
    { messages: [...client.messages, user('u2', 'yes')] },
    { messages: [user('u0', 'first'), user('u2', 'yes')] },
    { threadId: 'other' },
    { state: { cart: 2 } },
    { forwardedProps: { a: 1 } },
    { context: [{ description: 'a', value: 'b' }] },
  ]) {
    expect(await desk.post({ ...same, ...change })).toMatchObject(refusal(409, 'RUN_ALREADY_EXISTS'));
  }
  expect(desk.model.requests).toHaveLength(1);
});

test('holds the connection and the claim while a tool is silent for several leases', async () => {
  const desk = await openDesk({ env: { SERVER_KEEP_ALIVE_SECONDS: '0.1', WORKER_LEASE_SECONDS: '2' } });
  const client = desk.client().type('do slow').begin({ runId: 'r' });
  await expect.poll(() => desk.ran).toEqual(['slow']);
  await desk.second();
  client.wire = client.wire.replaceAll(': keep-alive\n\n', '');
  await expect.poll(() => client.wire.split(': keep-alive\n\n').length).toBeGreaterThan(60);
  desk.gate.open();
  expect((await client.finish()).result).toBe('Done.');
  expect((await desk.read('/api/runs/r/events')).filter(({ type }) => type === 'RunClaimed')).toHaveLength(1);
  expect(desk.ran).toEqual(['slow']);
});

test('ends a stream when the runtime stops, and finishes the reply on the next one', async () => {
  const desk = await openDesk({ env: { WORKER_LEASE_SECONDS: '0.3' } });
  const first = desk.client().type('a PAUSE b').begin({ runId: 'r' });
  await first.sees('Re a ');
  const queued = desk.client().type('next').begin();
  await queued.hears('RUN_STARTED');
  await desk.runtime.stop();
  for (const client of [first, queued]) {
    expect((await client.finish()).last).toMatchObject({
      code: 'SERVICE_UNAVAILABLE',
      message: expect.stringContaining('send the same request'),
    });
  }
  desk.gate.open();
  const client = (await desk.second()).client({ initialMessages: first.messages });
  await client.send({ runId: 'r' });
  expect(client.lines).toEqual(['user: a PAUSE b', 'assistant: Re a PAUSE b']);
});

test('drops a client that does not read, and finishes the run without it', async () => {
  // Far more than the sockets between the two can hold.
  const lines = 8000;
  const chatty = {
    async run(_input, { progress }) {
      for (let line = 0; line < lines; line++) await nextTick(progress('x'.repeat(4000)));
      return 'ok';
    },
  };
  const desk = await openDesk({ env: { LIMIT_LIVE_BUFFER_BYTES: '100000' }, tools: { chatty } });
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${await desk.token('ada')}` };
  const body = JSON.stringify({ threadId: 't', runId: 'r', messages: [user('u', 'do chatty')] });
  const [response] = await once(
    request(`${desk.url}/api/agents/desk/agui`, { method: 'POST', headers }).end(body),
    'response',
  );
  await desk.reach('r', 'success');
  await expect(response.toArray()).rejects.toThrow('aborted');
  expect((await desk.client().watch('r').finish()).result).toBe('Done.');
});

test('keeps a client that reads, when one piece of a reply is larger than the buffer', async () => {
  const text = `${'x'.repeat(50_000)} and more words`;
  const desk = await openDesk({ env: { LIMIT_LIVE_BUFFER_BYTES: '10000' }, script: [text] });
  const client = desk.client();
  await client.say('go');
  expect(client.messages[1].content).toBe(text);
});
