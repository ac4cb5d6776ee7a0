import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { answer, eventsIn } from './client.ts';
import { openDesk, refusal, user } from './desk.ts';

const messages = [user('u', 'hi')];
const offer = (...names) => ({ messages, tools: names.map((name) => ({ name, description: '' })) });
const image = (source) => ({ messages: [user('u', [{ type: 'image', source }])] });

/** A desk at which one run waits for an approval, and a check that nothing is stored from then on. */
async function waitingDesk(options) {
  const desk = await openDesk(options);
  const client = desk.client();
  await client.say('do refund', { runId: 'r' }, 'interrupt');
  const store = new Database(desk.env.EVENT_STORE_URL.slice('sqlite:'.length), { readonly: true });
  onTestFinished(() => store.close());
  const count = () => store.prepare('select count(*) from events').pluck().get();
  const before = count();
  return { desk, interrupt: client.pendingInterrupts[0], expectNothingStored: () => expect(count()).toBe(before) };
}

test('names the field of bad input, and stores nothing', async () => {
  const { desk, interrupt, expectNothingStored } = await waitingDesk();
  const onPrompt = (resume, more) => ({ threadId: 't', resume, ...more });
  for (const [field, body] of [
    ['messages', {}],
    ['messages', { messages: [] }],
    ['messages', { messages: 'hi' }],
    ['messages', { messages: [user('u', '')] }],
    ['messages', { messages: [{ id: 'a', role: 'assistant', content: 'hi' }] }],
    ['messages.0.id', { messages: [{ role: 'user', content: 'hi' }] }],
    ['messages.0.id', { messages: [user('a\u0000', 'hi')] }],
    ['messages.0.role', { messages: [{ id: 'u', role: 'wizard', content: 'hi' }] }],
    ['messages.0.content', { messages: [user('u', 7)] }],
    ['messages.0.content', image({ type: 'data', value: 'not base64!', mimeType: 'image/png' })],
    ['messages.0.content', image({ type: 'url', value: 'not a URL' })],
    ['messages.0.content', image({ type: 'scroll', value: 'file-1' })],
    ['runId', { messages, runId: 'x'.repeat(65) }],
    ['threadId', { messages, threadId: 7 }],
    ['context.0.value', { messages, context: [{ description: 'a' }] }],
    ['tools.0.name', offer('has space')],
    ['tools.0.name', offer('desk_look')],
    ['tools.1.name', offer('twin', 'twin')],
    ['resume', onPrompt('yes')],
    ['resume.0.status', onPrompt([{ interruptId: interrupt.id, status: 'maybe' }])],
    ['resume.0.payload.approved', onPrompt([answer(interrupt, { approved: 'yes' })])],
    ['resume.1.payload.approved', onPrompt([answer({ id: 'unknown' }), answer(interrupt, { approved: 'yes' })])],
    ['resume.0.payload.input.value', onPrompt([answer(interrupt, { approved: true, input: { value: 1 } })])],
    ['resume.1.interruptId', onPrompt([answer(interrupt), answer(interrupt)])],
    ['messages', onPrompt([answer(interrupt)], { messages: [user('u2', '')] })],
  ]) {
    const response = await desk.post({ threadId: 'new', ...body });
    expect(response, field).toMatchObject(refusal(400, 'VALIDATION_FAILED', field));
    expect(response.body.data[0].field).toContain(field);
  }
  const twins = await desk.post({ messages: [user('u', 'a'), user('u', 'b')] });
  expect(twins).toMatchObject(refusal(409, 'MESSAGE_CONFLICT'));
  expectNothingStored();
});

test('refuses a body that cannot be read, an unknown agent and a caller with no token', async () => {
  const { desk, expectNothingStored } = await waitingDesk({ env: { LIMIT_BODY_BYTES: '2000' } });
  for (const body of ['{"messages": [', '[]']) {
    expect(await desk.call('POST', '/api/agents/desk/agui', body)).toMatchObject(
      refusal(400, 'VALIDATION_FAILED', 'body'),
    );
  }
  const large = await desk.post({ messages: [user('u', 'x'.repeat(2000))] });
  expect(large).toMatchObject(refusal(413, 'PAYLOAD_TOO_LARGE', 'LIMIT_BODY_BYTES'));
  expect(await desk.call('POST', '/api/agents/nobody/agui', { messages })).toMatchObject(
    refusal(404, 'AGENT_NOT_FOUND'),
  );
  expect(await desk.post({ messages }, '')).toMatchObject(refusal(401, 'AUTH_MISSING_TOKEN'));
  expect(await desk.call('GET', '/api/runs/none/stream')).toMatchObject(refusal(404, 'RUN_NOT_FOUND'));
  expectNothingStored();
});

test("shows nothing of another owner's thread, run or interrupt", async () => {
  const { desk, interrupt, expectNothingStored } = await waitingDesk();
  for (const as of [await desk.token('bob'), await desk.token('ada', { tenant: 'elsewhere' })]) {
    expect(await desk.post({ messages }, as)).toMatchObject(refusal(409, 'THREAD_UNAVAILABLE', 'taken'));
    expect(await desk.post({ messages: [] }, as)).toMatchObject(refusal(409, 'THREAD_UNAVAILABLE', 'taken'));
    for (const body of [
      { threadId: 'own', messages },
      { threadId: undefined, messages: [] },
    ]) {
      expect(await desk.post({ runId: 'r', ...body }, as)).toMatchObject(refusal(409, 'RUN_ALREADY_EXISTS'));
    }
    expect(await desk.post({ resume: [answer(interrupt)] }, as)).toMatchObject(refusal(404, 'INTERRUPT_NOT_FOUND'));
    expect(await desk.post({ threadId: 'own', parentRunId: 'r', messages }, as)).toMatchObject({ status: 400 });
    expect(await desk.call('GET', '/api/runs/r/stream', undefined, as)).toMatchObject(refusal(404, 'RUN_NOT_FOUND'));
  }
  expectNothingStored();
});

test('makes up ids that are absent, null or empty', async () => {
  const desk = await openDesk();
  const nulls = { threadId: '', runId: null, parentRunId: null, tools: null, context: null, state: null, resume: null };
  const { headers, text } = await desk.post({ ...nulls, messages });
  expect(headers.get('content-type')).toContain('text/event-stream');
  const { threadId, runId, result } = eventsIn(text).at(-1);
  expect(result).toBe('Re hi');
  expect(await desk.read(`/api/runs/${runId}`)).toMatchObject({ thread_id: threadId, status: 'success' });
});
