import { APICallError } from '@ai-sdk/provider';
import { LLMock } from '@copilotkit/aimock';
import { agent, app } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startBuiltInRun } from '../../commands/start-run.ts';
import { startEngine } from '../../src/engine.ts';
import { readSettings } from '../../src/settings.ts';
import { serve } from '../harness/server.ts';
import { refusal } from './shop.ts';
import { eventsIn } from './sse.ts';

const HELLO = { messages: [{ role: 'user', content: 'Hello' }] };

async function openChat(offlineModel, env = {}) {
  const agents = [agent({ name: 'other', instructions: 'Not for a chat.', model: scriptedModel(['Other.']) })];
  const server = await serve(app({ agents, offlineModel }), { env });
  const token = await server.token('ada');
  const post = (path, body, headers) => server.api('POST', path, { token, body, headers });
  const read = async (path) => (await server.api('GET', path, { token })).body.data;
  const statusOf = async (runId) => (await read(`/api/runs/${runId}`)).status;

  /** Leaves the stream open. `until` reads on until the text has come, and gives all so far. */
  async function begin() {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const response = await fetch(`${server.url}/api/chat`, { method: 'POST', headers, body: JSON.stringify(HELLO) });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let text = '';
    async function until(wanted) {
      while (!wanted.test(text)) {
        const { value, done } = await reader.read();
        if (done) throw new Error(`The stream ended without ${wanted}: ${text}`);
        text += value;
      }
      return text;
    }
    return { runId: response.headers.get('x-run-id'), until, leave: () => reader.cancel() };
  }
  return { ...server, post, read, statusOf, begin };
}

const ENDED = /event: (done|error)\n.*\n\n/;
const gistOf = (text) => eventsIn(text).map(({ event, data }) => (event === 'chunk' ? data.data.content : data.code));

const overloaded = () =>
  new APICallError({
    message: 'Overloaded',
    url: 'model',
    requestBodyValues: {},
    statusCode: 503,
    responseHeaders: { 'retry-after-ms': '1' },
  });

/** Its first attempt writes `text`, and fails in a way that is retried once `breakOff` is called. */
function breakingModel(text) {
  const model = scriptedModel(['The whole answer.']);
  let breakOff = () => {};
  const broken = new Promise((resolve) => {
    breakOff = resolve;
  });
  async function* firstAttempt() {
    yield { type: 'text-delta', id: 'text', delta: text };
    await broken;
    yield { type: 'error', error: overloaded() };
  }
  let attempts = 0;
  const doStream = async (call) =>
    attempts++ ? model.doStream(call) : { stream: ReadableStream.from(firstAttempt()) };
  return { model: { ...model, doStream }, breakOff };
}

/** Answers nothing until its call is aborted. */
const silentModel = () =>
  scriptedModel(({ signal }) => new Promise((_resolve, reject) => signal.addEventListener('abort', reject)));

test("a chat streams envelopes, takes the caller's system prompt, and is a recorded run with no thread", async () => {
  const model = scriptedModel(() => 'One\n\ntwo three', { chunkDelayMs: 0 });
  const chat = await openChat(model);
  const messages = [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Hello' },
    { role: 'assistant', content: 'Hi.' },
    { role: 'tool', content: '42' },
    { role: 'system', content: 'Count.' },
    { role: 'user', content: 'Go on' },
  ];
  const { status, headers, text } = await chat.post('/api/chat', { messages }, { 'x-trace-id': 'chat-1' });
  expect([status, headers.get('content-type')]).toEqual([200, expect.stringContaining('text/event-stream')]);
  const events = eventsIn(text);
  const envelope = (data) => ({ code: 'OK', message: 'success', data, trace_id: 'chat-1' });
  expect(events.pop()).toEqual({ event: 'done', data: envelope({ done: true }) });
  for (const event of events)
    expect(event).toEqual({ event: 'chunk', data: envelope({ content: expect.any(String) }) });
  expect(events.map(({ data }) => data.data.content).join('')).toBe('One\n\ntwo three');

  expect(model.requests).toHaveLength(1);
  const [{ system, tools, messages: seen }] = model.requests;
  expect([system, tools]).toEqual(['Be brief.\n\nCount.', []]);
  expect(seen.map(({ role, text }) => `${role}: ${text}`)).toEqual([
    'user: Hello',
    'assistant: Hi.',
    'user: 42',
    'user: Go on',
  ]);
  expect(await chat.read('/api/runs?agent_code=refold:chat')).toMatchObject([
    {
      run_id: headers.get('x-run-id'),
      status: 'success',
      thread_id: null,
      trace_id: 'chat-1',
      output: 'One\n\ntwo three',
    },
  ]);
  expect(await chat.read('/api/threads')).toEqual([]);
});

test('the provider and the model are the default ones, or those that the caller names', async () => {
  const mock = new LLMock({ host: '127.0.0.1', port: 0, strict: true });
  mock.onMessage('Hello', { content: 'From the provider.' });
  await mock.start();
  onTestFinished(() => mock.stop());
  const chat = await openChat(undefined, { MODEL_BASE_URL_LOCAL: `${mock.url}/v1`, MODEL_NAME_DEFAULT_LOCAL: 'usual' });
  for (const choice of [
    { provider: '', model: '' },
    { provider: 'local', model: 'chosen' },
  ]) {
    expect(gistOf((await chat.post('/api/chat', { ...HELLO, ...choice })).text).join('')).toBe('From the provider.OK');
  }
  expect(mock.getRequests().map(({ body }) => body.model)).toEqual(['usual', 'chosen']);
});

test('what is wrong before the stream is a plain refusal, and records nothing', async () => {
  const chat = await openChat(undefined);
  const invalid = refusal(400, 'VALIDATION_FAILED', 'messages');
  for (const [body, expected] of [
    [HELLO, refusal(400, 'MODEL_NOT_CONFIGURED')],
    [{ ...HELLO, provider: 'nowhere' }, refusal(400, 'PROVIDER_NOT_FOUND')],
    [{}, invalid],
    [{ messages: [] }, invalid],
    [{ messages: [{ role: 'system', content: 'Only this.' }] }, invalid],
    [{ messages: [...HELLO.messages, { role: 'assistant', content: 'Hi.' }] }, invalid],
    [{ messages: [{ role: 'robot', content: 'Hello' }] }, invalid],
  ]) {
    expect(await chat.post('/api/chat', body), JSON.stringify(body)).toMatchObject(expected);
  }
  expect(await chat.read('/api/runs')).toEqual([]);
});

test('the built-in agent is not published, and has no other way in', async () => {
  const chat = await openChat(scriptedModel(['Hi.']));
  const notFound = refusal(404, 'AGENT_NOT_FOUND');
  expect(await chat.read('/api/agents/published')).toMatchObject([{ agent_code: 'other' }]);
  expect(await chat.post('/api/runs', { agent_code: 'refold:chat' })).toMatchObject(notFound);
  expect(await chat.post('/api/runs', { agent_code: 'refold:chat' }, { 'idempotency-key': 'k' })).toMatchObject(
    notFound,
  );
  expect(
    await chat.post('/api/agents/refold:chat/agui', { messages: [{ id: 'm', ...HELLO.messages[0] }] }),
  ).toMatchObject(notFound);
  await expect(chat.runtime.run('refold:chat', 'Hello')).rejects.toThrow('no agent');
  await expect(serve(app({ agents: [agent({ name: 'refold:chat' })] }))).rejects.toThrow('name');
});

test('a retry before any text goes unnoticed', async () => {
  const { model, breakOff } = breakingModel('');
  breakOff();
  const chat = await openChat(model);
  const { text, headers } = await chat.post('/api/chat', HELLO);
  expect(gistOf(text)).toEqual(['The whole answer.', 'OK']);
  const steps = await chat.read(`/api/runs/${headers.get('x-run-id')}/steps`);
  expect(steps.filter(({ step_type }) => step_type === 'model')).toMatchObject([
    { status: 'failed' },
    { status: 'success' },
  ]);
});

test('a retry after some text ends the stream, and sends none of it twice', async () => {
  const { model, breakOff } = breakingModel('The whole ');
  const stream = await (await openChat(model)).begin();
  await stream.until(/The whole /);
  breakOff();
  expect(gistOf(await stream.until(ENDED))).toEqual(['The whole ', 'STREAM_INTERRUPTED']);
});

test('a model that fails ends the stream with its cause', async () => {
  const chat = await openChat(scriptedModel([]));
  expect(eventsIn((await chat.post('/api/chat', HELLO)).text)).toMatchObject([
    { event: 'error', data: { code: 'STREAM_INTERRUPTED', message: expect.stringContaining('ran out'), data: null } },
  ]);
});

test('a silent stream is kept alive, and a client that leaves cancels the run and the call', async () => {
  const model = silentModel();
  const chat = await openChat(model, { SERVER_KEEP_ALIVE_SECONDS: '0.01' });
  const stream = await chat.begin();
  await stream.until(/: keep-alive\n\n/);
  await expect.poll(() => model.requests.length).toBe(1);
  await stream.leave();
  await expect.poll(() => chat.statusOf(stream.runId)).toBe('cancelled');
  expect(model.requests[0].signal.aborted).toBe(true);
});

test('a server that stops says so', async () => {
  const model = silentModel();
  const chat = await openChat(model);
  const stream = await chat.begin();
  await expect.poll(() => model.requests.length).toBe(1);
  await chat.runtime.stop();
  expect(gistOf(await stream.until(ENDED))).toEqual(['SERVICE_UNAVAILABLE']);
});

test('a chat that no worker holds is found and ended by the next one', async () => {
  const first = await openChat(scriptedModel(['Hi.']));
  await first.runtime.stop();
  const settings = readSettings(first.env);
  const withoutWorker = await startEngine(
    app({ agents: [agent({ name: 'a' })], offlineModel: scriptedModel([]) }),
    settings,
    { onlyRuns: new Set() },
  );
  const principal = { id: 'ada', roles: [], scopes: [], attributes: {} };
  await startBuiltInRun(withoutWorker.context, { principal, agentCode: 'refold:chat', runId: 'left', input: HELLO });
  await withoutWorker.stop();
  const next = await openChat(scriptedModel(['Hi.']), first.env);
  await expect.poll(() => next.statusOf('left')).toBe('success');
});
