import { generateText } from 'ai';
import { expect, test } from 'vitest';
import { callModel } from '../../gateways/models/call-model.ts';
import { scriptedModel } from './index.ts';

const user = (content) => ({ id: 'u', role: 'user', content });
const assistant = (parts) => ({ id: 'a', role: 'assistant', parts });
const result = (callId, content, failed = false) => ({ id: 't', role: 'tool', callId, name: 'f', content, failed });

const call = (model, messages = [user('hi')], options = {}) =>
  callModel(
    model,
    { system: 'Be brief.', messages, tools: [{ name: 'f', description: '', inputSchema: {} }] },
    { signal: new AbortController().signal, onDelta() {}, nameCall: (id) => id, ...options },
  );

test('a new model takes up a conversation where it stands, and says when the script has run out', async () => {
  const script = ['', 'Second'];
  const messages = [user('1'), assistant((await call(scriptedModel(script))).parts), user('2')];
  const { parts, usage } = await call(scriptedModel(script), messages);
  expect([parts, usage]).toStrictEqual([[{ type: 'text', text: 'Second' }], {}]);
  expect(await call(scriptedModel(script), [...messages, assistant(parts), user('3')])).toMatchObject({
    retryable: false,
    message: expect.stringContaining('reply 3 was asked for, and it has 2'),
  });
});

test('a reply may hold reasoning, output, calls and usage', async () => {
  const usage = { inputTokens: 3, outputTokens: 2 };
  const toolCalls = [
    { name: 'orders.refund', input: { id: 1 }, id: 'mine' },
    { name: 'orders_refund', input: '{"id":' },
  ];
  expect(await call(scriptedModel([{ reasoning: 'Hm', output: { n: 1 }, toolCalls, usage }]))).toMatchObject({
    finishReason: 'tool-calls',
    usage,
    parts: [
      { type: 'reasoning', text: 'Hm' },
      { type: 'text', text: '{"n":1}' },
      { callId: 'mine', name: 'orders_refund', arguments: '{"id":1}' },
      { name: 'orders_refund', arguments: '{"id":' },
    ],
  });
});

test('call ids differ even when a memory window makes two requests look alike', async () => {
  const model = scriptedModel(() => ({ toolCalls: [{ name: 'f', input: {} }] }));
  expect((await call(model)).parts[0].callId).not.toBe((await call(model)).parts[0].callId);
});

test('a function sees the request in plain terms', async () => {
  const model = scriptedModel(async ({ userText }) => `You said ${userText}`);
  const asks = (...ids) => assistant(ids.map((callId) => ({ type: 'call', callId, name: 'f', arguments: '{"n":1}' })));
  const messages = [
    user('go'),
    asks('a'),
    result('a', 'old'),
    asks('b', 'c'),
    result('b', 'null'),
    result('c', 'No', true),
  ];
  expect((await call(model, messages)).parts[0].text).toBe('You said go');
  expect(model.requests[0]).toMatchObject({
    system: 'Be brief.',
    tools: ['f'],
    toolResults: [
      { name: 'f', text: 'null', value: null, failed: false },
      { name: 'f', text: 'No', value: 'No', failed: true },
    ],
  });
  expect(model.requests[0].messages.slice(0, 3)).toEqual([
    { role: 'user', text: 'go' },
    { role: 'assistant', text: '', toolCalls: [{ id: 'a', name: 'f', input: { n: 1 } }] },
    { role: 'tool', text: 'old', toolName: 'f', failed: false },
  ]);
});

test('only the last 100 requests are kept', async () => {
  const model = scriptedModel(['Ok']);
  for (let turn = 1; turn <= 101; turn++) await call(model, [user(`${turn}`)]);
  expect([model.requests.length, model.requests[0].userText]).toEqual([100, '2']);
});

test.each([
  [{}, ['One two\nthree']],
  [{ chunkDelayMs: 1 }, ['One ', 'two\n', 'three']],
])('with the options %j the deltas are %j', async (options, expected) => {
  const deltas = [];
  await call(scriptedModel(['One two\nthree'], options), undefined, { onDelta: ({ text }) => deltas.push(text) });
  expect(deltas).toEqual(expected);
});

test('an abort reaches the script', async () => {
  const controller = new AbortController();
  const model = scriptedModel(() => {
    controller.abort();
    return 'Too late';
  });
  expect((await call(model, undefined, { signal: controller.signal })).ok).toBe(false);
  expect(model.requests[0].signal.aborted).toBe(true);
});

test.each([
  [() => Promise.reject(Object.assign(new Error('Boom'), { code: 'ECONNRESET' })), 'The script threw: Boom'],
  [() => undefined, 'The script returned nothing'],
])('a broken script fails the call for good (%#)', async (script, message) => {
  expect(await call(scriptedModel(script))).toMatchObject({
    retryable: false,
    message: expect.stringContaining(message),
  });
});

test('it also works with the AI SDK itself', async () => {
  expect((await generateText({ model: scriptedModel(['Hello']), prompt: 'hi' })).text).toBe('Hello');
});

test('the results of a turn that was cut short are not offered as the answer to a newer message', async () => {
  const model = scriptedModel(() => 'ok');
  const asked = assistant([{ type: 'call', callId: 'c', name: 'f', arguments: '{}' }]);
  await call(model, [user('1'), asked, result('c', 'cancelled', true), user('2')]);
  expect(model.requests[0]).toMatchObject({ userText: '2', toolResults: [] });
});
