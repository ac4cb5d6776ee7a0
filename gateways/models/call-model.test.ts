import { once } from 'node:events';
import { createServer } from 'node:http';
import { LLMock } from '@copilotkit/aimock';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { callsOf, textOf } from '../../aggregates/message.ts';
import { callModel, isLanguageModel } from './call-model.ts';
import { readProviders } from './providers.ts';

const KEY = 'hunter2/very+secret';
const lookup = { name: 'orders_lookup', description: 'Finds an order.', inputSchema: { type: 'object' } };
const user = (content) => ({ id: 'u', role: 'user', content });
const assistant = (...parts) => ({ id: 'a', role: 'assistant', parts });
const result = (callId, content, more) => ({
  id: 't',
  role: 'tool',
  callId,
  name: 'f',
  content,
  failed: false,
  ...more,
});
const text = (text) => ({ type: 'text', text });
const inline = (type, mimeType, value) => ({ type, source: { type: 'data', mimeType, value } });
const linked = (type, value) => ({ type, source: { type: 'url', value } });

function modelAt(provider, url, driver = provider === 'anthropic' ? 'anthropic' : 'openai_compatible') {
  const name = provider.toUpperCase();
  const env = {
    [`MODEL_BASE_URL_${name}`]: `${url}/v1`,
    [`MODEL_API_KEY_${name}`]: KEY,
    [`MODEL_DRIVER_${name}`]: driver,
  };
  return readProviders(env)
    .value.resolve({ model: provider === 'anthropic' ? 'claude-sonnet-4-6' : 'm' })
    .value.load();
}

async function call(model, request = {}, options = {}) {
  const deltas = [];
  let named = 0;
  const outcome = await callModel(
    model,
    { system: '', messages: [user('hi')], tools: [], ...request },
    {
      signal: new AbortController().signal,
      onDelta: (delta) => deltas.push(delta),
      nameCall: (id) => `${id}-${++named}`,
      ...options,
    },
  );
  const streamed = (kind, callId) =>
    deltas.flatMap((delta) => (delta.kind === kind && delta.callId === callId ? delta.text : [])).join('');
  return { ...outcome, deltas, streamed };
}

async function mocked(provider, arrange) {
  const mock = new LLMock({ host: '127.0.0.1', port: 0, strict: true, chunkSize: 4 });
  arrange(mock);
  await mock.start();
  onTestFinished(() => mock.stop());
  return modelAt(provider, mock.url);
}

async function served(provider, respond) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray()).toString();
    bodies.push(JSON.parse(raw));
    respond(response, raw);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const url = `http://127.0.0.1:${server.address().port}`;
  return { model: await modelAt(provider, url), bodies, url, close };
}

const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
const streams = (events) => (response) => response.end(sse(events));
const fails = (status, message, headers) => (response) =>
  response.writeHead(status, headers).end(JSON.stringify({ type: 'error', error: { type: 'error', message } }));

const chunk = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });
const block = (index, content_block, ...deltas) => [
  { type: 'content_block_start', index, content_block },
  ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
  { type: 'content_block_stop', index },
];
const messageStart = {
  type: 'message_start',
  message: { id: 'm', usage: { input_tokens: 7, cache_read_input_tokens: 3 } },
};
const messageEnd = (stop_reason) => [
  { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 5 } },
  { type: 'message_stop' },
];
const toolUse = (id, name, partial_json) =>
  block(0, { type: 'tool_use', id, name }, { type: 'input_json_delta', partial_json });

const wires = {
  openai: {
    begin: [chunk({ content: 'Half' })],
    end: [
      chunk({}, 'stop'),
      { choices: [], usage: { prompt_tokens: 10, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 3 } } },
    ],
    calls: (args) => [
      chunk({ tool_calls: [{ index: 0, id: 'c', function: { name: 'f', arguments: args } }] }, 'tool_calls'),
    ],
  },
  anthropic: {
    begin: [messageStart, ...block(0, text(''), { type: 'text_delta', text: 'Half' })],
    end: messageEnd('end_turn'),
    calls: (args) => [messageStart, ...toolUse('c', 'f', args), ...messageEnd('tool_use')],
  },
};

describe.each(['openai', 'anthropic'])('in the %s format', (provider) => {
  const { begin, end, calls } = wires[provider];
  const answers = streams([...begin, ...end]);

  test('reasoning and text are streamed and recorded alike', async () => {
    const model = await mocked(provider, (mock) =>
      mock.onMessage('hi', { content: 'Hello there.', reasoning: 'Be kind.' }),
    );
    const { parts, streamed, finishReason } = await call(model);
    expect([textOf(parts), streamed('text'), finishReason]).toEqual(['Hello there.', 'Hello there.', 'stop']);
    expect([textOf(parts, 'reasoning'), streamed('reasoning')]).toEqual(['Be kind.', 'Be kind.']);
  });

  test('parallel calls are each named once, and announced before their arguments', async () => {
    const toolCalls = ['A', 'B'].map((id) => ({ id, name: lookup.name, arguments: { id } }));
    const model = await mocked(provider, (mock) => mock.onMessage('hi', { toolCalls }));
    const { parts, deltas, streamed, finishReason } = await call(model, { tools: [lookup] });
    expect(finishReason).toBe('tool-calls');
    expect(parts).toEqual([
      { type: 'call', callId: 'A-1', name: lookup.name, arguments: '{"id":"A"}' },
      { type: 'call', callId: 'B-2', name: lookup.name, arguments: '{"id":"B"}' },
    ]);
    expect(deltas.find(({ callId }) => callId === 'B-2').kind).toBe('call');
    expect(streamed('arguments', 'B-2')).toBe('{"id":"B"}');
  });

  test.each([
    ['{"id":', '{"id":'],
    ['', '{}'],
  ])('the arguments %j are recorded as %j', async (sent, recorded) => {
    const { model } = await served(provider, streams(calls(sent)));
    const { parts, streamed } = await call(model);
    expect([parts[0].arguments, streamed('arguments', 'c-1')]).toEqual([recorded, recorded]);
  });

  test('usage holds only the counts that were reported', async () => {
    const { model } = await served(provider, answers);
    expect((await call(model)).usage).toStrictEqual({ inputTokens: 10, outputTokens: 5, cacheReadTokens: 3 });
  });

  test('an untidy history goes out with nothing that a provider refuses', async () => {
    const { model, bodies } = await served(provider, answers);
    const messages = [
      assistant(text('Welcome')),
      user(''),
      assistant(),
      user([text(' '), text('half \ud83d')]),
      assistant(
        text(''),
        { type: 'call', callId: 'no good!', name: 'orders.refund now', arguments: '{"id":' },
        { type: 'call', callId: 'c2', name: '', arguments: '{"\\ud83d":["\\ud83d"]}' },
      ),
      result('no good!', '', { failed: true }),
      result('c2', 'half \ud83d'),
      assistant({ type: 'reasoning', text: 'unsigned' }),
    ];
    expect((await call(model, { system: 'half \ud83d', messages })).ok).toBe(true);

    const sent = bodies[0].messages.filter(({ role }) => role !== 'system');
    const wire = JSON.stringify(bodies[0]);
    expect([sent[0].role, sent.at(-1).role]).toEqual(['user', 'user']);
    expect(wire).not.toMatch(/\\ud83d|no good|"(text|content|name)":(" ?"|\[\])/);
    expect(wire).toContain('"orders_refund_now"');
    expect(wire).toContain('invalid_arguments');
    const [callId, ...rest] = wire.match(/call_[\da-f]{32}/g);
    expect(rest).toEqual([callId]);
  });

  test('structured output is asked for beside the tools', async () => {
    const { model, bodies } = await served(provider, answers);
    const outputSchema = { type: 'object', properties: { n: { type: 'number' } }, additionalProperties: false };
    await call(model, { tools: [lookup], outputSchema });
    await call(model, { tools: [lookup], outputSchema: { type: 'array' } });
    const formats = bodies.map((body) => (body.response_format ?? body.output_config?.format)?.type);
    expect(formats).toEqual([provider === 'openai' ? 'json_object' : 'json_schema', undefined]);
    expect(bodies[0].tools).toHaveLength(1);
  });

  test('attachments are passed on, and a URL is not fetched', async () => {
    const { model, bodies, url } = await served(provider, answers);
    const content = [
      inline('image', 'image/png', 'AAAA'),
      linked('image', 'data:image/gif,%FFa'),
      linked('image', `${url}/cat.png`),
      linked('document', 'data:text/csv;charset=utf-8;base64,YSxi'),
    ];
    await call(model, { messages: [user(content)] });
    expect(bodies).toHaveLength(1);
    for (const piece of ['AAAA', 'image/gif', '/2E=', `${url}/cat.png`, 'a,b']) {
      expect(JSON.stringify(bodies[0])).toContain(piece);
    }
  });

  test('a kind of attachment that the provider lacks becomes a note, and the others stay', async () => {
    const { model, bodies } = await served(provider, answers);
    const messages = [user([inline('video', 'video/mp4', 'BBBB'), inline('image', 'image/png', 'AAAA')])];
    expect((await call(model, { messages })).ok).toBe(true);
    expect(JSON.stringify(bodies)).toMatch(/attached a video.*AAAA/);
  });

  test.each([
    ['newer', ['GOOD', 'BAAD']],
    ['older', ['BAAD', 'GOOD']],
  ])('when the server refuses the %s image, later turns go without that one', async (_, images) => {
    const { model, bodies } = await served(provider, (response, raw) =>
      (raw.includes('BAAD') ? fails(400, 'Could not process image') : answers)(response),
    );
    const messages = images.flatMap((value) => [user([inline('image', 'image/png', value)]), assistant(text('Ok'))]);
    expect((await call(model, { messages: [...messages, user('And?')] })).ok).toBe(true);
    bodies.length = 0;
    expect((await call(model, { messages: [...messages, user('So?')] })).ok).toBe(true);
    expect(bodies.map((body) => JSON.stringify(body).includes('GOOD'))).toEqual([true]);
  });

  test('an attachment is not blamed for a refusal that has another cause', async () => {
    let respond = fails(400, 'Unknown parameter');
    const { model, bodies } = await served(provider, (response) => respond(response));
    const messages = [user([inline('image', 'image/png', 'GOOD')])];
    expect((await call(model, { messages })).message).toContain('Unknown parameter');
    respond = answers;
    await call(model, { messages });
    expect(JSON.stringify(bodies.at(-1))).toContain('GOOD');
  });

  test.each([400, 401, 403, 404, 408, 409, 429, 500, 529])(
    'HTTP %i is one request and one safe line',
    async (status) => {
      const echo = `Bad key ${KEY}\nat https://ada:pw@proxy.test/v1?key=abc ${'x'.repeat(9000)}`;
      const { model, bodies } = await served(provider, fails(status, echo));
      const { message, retryable, usage } = await call(model);
      expect([retryable, usage, bodies.length]).toEqual([status > 404, {}, 1]);
      expect(message).toMatch(new RegExp(`^.*HTTP ${status}.{10,400}$`));
      expect(message).not.toMatch(/hunter2|ada:pw|abc/);
    },
  );

  test.each([
    [{ 'retry-after-ms': '250', 'retry-after': '7' }, 250],
    [{ 'retry-after': '7' }, 7000],
    [{ 'retry-after': 'Tue, 01 Jan 2030 00:00:30 GMT' }, 30_000],
    [{ 'retry-after': 'Mon, 01 Jan 2001 00:00:00 GMT' }, 0],
    [{ 'retry-after': '-1' }, undefined],
  ])('the headers %j ask for a wait of %s', async (headers, retryAfterMs) => {
    const now = vi.spyOn(Date, 'now').mockReturnValue(Date.UTC(2030, 0));
    onTestFinished(() => now.mockRestore());
    const { model } = await served(provider, fails(429, 'Slow down', headers));
    expect((await call(model)).retryAfterMs).toBe(retryAfterMs);
  });

  const errorEvent = (type) => ({ type: 'error', error: { type, message: 'No' } });
  test.each([
    ['an early clean close', streams(begin), true],
    ['a stop with no reason', streams(provider === 'openai' ? begin : [...begin, { type: 'message_stop' }]), true],
    ['an empty body', streams([]), true],
    ['a cut socket', (response) => response.write(sse(begin), () => response.destroy()), true],
    ['a socket cut before any answer', (response) => response.destroy(), true],
    ['a garbled event', (response) => response.end(`${sse(begin)}data: {oops\n\n`), true],
    ['an overload at once', streams([errorEvent('overloaded_error')]), true],
    ['an overload half way', (response) => response.write(sse([...begin, errorEvent('overloaded_error')])), true],
    ['a refusal half way', streams([...begin, errorEvent('invalid_request_error')]), false],
  ])('%s is a failure', async (_, respond, retryable) => {
    const { model } = await served(provider, respond);
    expect(await call(model)).toMatchObject({ ok: false, retryable });
  });

  test('a server that is down is worth another attempt', async () => {
    const { model, close } = await served(provider, answers);
    close();
    expect(await call(model)).toMatchObject({ ok: false, retryable: true });
  });

  test('an abort ends the call and closes the connection', async () => {
    let closed = false;
    const { model } = await served(provider, (response) =>
      response.on('close', () => (closed = true)).write(sse(begin)),
    );
    const controller = new AbortController();
    const outcome = await call(model, {}, { signal: controller.signal, onDelta: () => controller.abort() });
    expect([outcome.ok, outcome.retryable, outcome.usage]).toEqual([false, false, {}]);
    await expect.poll(() => closed).toBe(true);
  });
});

test('signed and redacted reasoning go back to Anthropic unchanged', async () => {
  const { model, bodies } = await served(
    'anthropic',
    streams([
      messageStart,
      ...block(
        1,
        { type: 'thinking', thinking: '' },
        { type: 'thinking_delta', thinking: 'Hm' },
        { type: 'signature_delta', signature: 'sig' },
      ),
      ...block(2, { type: 'redacted_thinking', data: 'opaque' }),
      ...toolUse('c', 'f', '{}'),
      ...messageEnd('tool_use'),
    ]),
  );
  const { parts } = await call(model);
  await call(model, { messages: [user('hi'), assistant(...parts), result('c-1', 'No', { failed: true })] });
  expect(bodies[1].messages.slice(1).map(({ content }) => content)).toEqual([
    [
      { type: 'thinking', thinking: 'Hm', signature: 'sig' },
      { type: 'redacted_thinking', data: 'opaque' },
      { type: 'tool_use', id: 'c-1', name: 'f', input: {} },
    ],
    [{ type: 'tool_result', tool_use_id: 'c-1', content: 'No', is_error: true }],
  ]);
});

test("Gemini's thought signature goes back, whatever its provider is called", async () => {
  const extra_content = { google: { thought_signature: 'sig' } };
  const tool_calls = [{ function: { name: 'f', arguments: '{}' }, extra_content }];
  const { model, bodies } = await served('gemini', streams([chunk({ tool_calls }, 'stop')]));
  const { parts, usage } = await call(model);
  await call(model, { messages: [user('hi'), assistant(...parts), result(parts[0].callId, 'ok')] });
  expect(bodies[1].messages[1].tool_calls[0].extra_content).toEqual(extra_content);
  expect([bodies[0].stream_options, usage]).toStrictEqual([{ include_usage: true }, {}]);
});

test('the answer of an Anthropic model with no native JSON format still arrives as text', async () => {
  const { url } = await served(
    'anthropic',
    streams([messageStart, ...toolUse('c', 'json', '{"n":1}'), ...messageEnd('tool_use')]),
  );
  const model = await modelAt('other', url, 'anthropic');
  const { parts, finishReason } = await call(model, { tools: [lookup], outputSchema: { type: 'object' } });
  expect([parts, finishReason]).toEqual([[text('{"n":1}')], 'stop']);
});

test('a server other than OpenAI gets JSON mode only when there are no tools for it to shut out', async () => {
  const { model, bodies } = await served('ollama', streams([chunk({ content: '{}' }, 'stop')]));
  await call(model, { outputSchema: { type: 'object' } });
  await call(model, { outputSchema: { type: 'object' }, tools: [lookup] });
  expect(bodies.map((body) => body.response_format)).toEqual([{ type: 'json_object' }, undefined]);
});

test.each(['error', 'aborted', 'insufficient_system_resource'])(
  'half a reply that ends with %s is no answer',
  async (why) => {
    const { model } = await served('deepseek', streams([chunk({ content: 'Pay 1' }, why)]));
    expect(await call(model)).toMatchObject({ ok: false, retryable: true });
  },
);

test.each([
  ['openai', { type: 'insufficient_quota', code: 'insufficient_quota' }, false],
  ['proxy', { code: 'project_spend_limit_exceeded' }, false],
  ['anthropic', { type: 'rate_limit_error', details: { error_code: 'enforced_spend_limit_reached' } }, false],
  ['openai', { code: 'rate_limit_exceeded' }, true],
  ['qwen', { code: 'insufficient_quota' }, true],
])('a 429 from %s with %j is worth waiting out: %s', async (provider, error, retryable) => {
  const body = JSON.stringify({ type: 'error', error: { message: 'No', ...error } });
  const { model } = await served(provider, (response) => response.writeHead(429).end(body));
  const outcome = await call(model);
  expect(outcome).toMatchObject({ retryable, isUnbilled: true });
  expect(outcome.message.includes('balance')).toBe(!retryable);
});

test('a model that takes tools only without reasoning is refused once, and still reasons when it has none', async () => {
  const refuses = fails(400, 'Function tools with reasoning_effort are not supported for m in /v1/chat/completions.');
  const { model, bodies } = await served('openai', (response, raw) => {
    const { tools, reasoning_effort } = JSON.parse(raw);
    (tools && reasoning_effort !== 'none' ? refuses : streams([chunk({ content: 'Ok' }, 'stop')]))(response);
  });
  for (const tools of [[lookup], [lookup], []]) expect((await call(model, { tools })).ok).toBe(true);
  expect(bodies.map((body) => body.reasoning_effort)).toEqual([undefined, 'none', 'none', undefined]);
});

test('DeepSeek finds reasoning in every reply, and no call id is longer than OpenAI takes', async () => {
  const { model, bodies } = await served('deepseek', streams([chunk({ content: 'Ok' }, 'stop')]));
  const callId = 'c'.repeat(41);
  const asked = assistant({ type: 'call', callId, name: 'f', arguments: '{}' });
  const reasoned = assistant({ type: 'reasoning', text: 'Hm' }, text('Done'));
  await call(model, { messages: [user('hi'), asked, result(callId, 'ok'), reasoned, user('And?')] });
  const [, first, answer, second] = bodies[0].messages;
  expect([first.reasoning_content, second.reasoning_content]).toEqual(['', 'Hm']);
  expect(first.tool_calls[0].id).toBe(answer.tool_call_id);
  expect(answer.tool_call_id.length).toBeLessThanOrEqual(40);
});

test("a choice at the top of a tool's schema goes into its description", async () => {
  const { model, bodies } = await served('openai', streams([chunk({ content: 'Ok' }, 'stop')]));
  const anyOf = [{ required: ['id'] }, { properties: { email: { type: 'string' } }, required: ['email'] }];
  const inputSchema = { type: 'object', properties: { id: { type: 'number' } }, anyOf };
  await call(model, { tools: [{ ...lookup, inputSchema }] });
  const { description, parameters } = bodies[0].tools[0].function;
  expect(parameters).toEqual({ type: 'object', properties: { id: { type: 'number' }, email: {} } });
  expect(description).toContain(JSON.stringify({ anyOf }));
});

describe("a user's own model", () => {
  const own = (doStream) => ({ specificationVersion: 'v2', provider: 'own', modelId: 'own', doStream });
  const finish = { type: 'finish', finishReason: 'stop', usage: { inputTokens: 4, cachedInputTokens: 1 } };
  const saying = (...parts) => own(async () => ({ stream: ReadableStream.from([...parts, finish]) }));
  const whole = (toolCallId, input, more) => ({ type: 'tool-call', toolCallId, toolName: 'f', input, ...more });

  test('is told apart from other values', () => {
    const values = [saying(), { ...saying(), specificationVersion: 'v1' }, { specificationVersion: 'v3' }, 'a/b', null];
    expect(values.map(isLanguageModel)).toEqual([true, false, false, false, false]);
  });

  test('may send whole calls, with repeated ids or none', async () => {
    const model = saying(whole('x', '[1]'), whole('x', '[2]'), whole(undefined, '[3]'), whole('', '[3]'));
    const { parts, streamed, usage } = await call(model);
    expect(callsOf(parts).map(({ callId }) => [callId, streamed('arguments', callId)])).toEqual([
      ['x-1', '[1]'],
      ['x-2', '[2]'],
      ['-3', '[3]'],
      ['-4', '[3]'],
    ]);
    expect(usage).toStrictEqual({ inputTokens: 4, cacheReadTokens: 1 });
  });

  test('cannot have a tool run twice by repeating a call, or by reporting one that it ran itself', async () => {
    const model = saying(whole('x', '{}'), whole('x', '{}'), whole('y', '{}', { providerExecuted: true }));
    expect((await call(model)).parts.map(({ callId }) => callId)).toEqual(['x-1']);
  });

  test('is not waited for when it ignores the signal', async () => {
    const controller = new AbortController();
    const pending = call(
      own(() => new Promise(() => {})),
      {},
      { signal: controller.signal },
    );
    controller.abort(new DOMException('Late', 'TimeoutError'));
    expect(await pending).toMatchObject({ ok: false, retryable: true, message: expect.stringContaining('too long') });
  });

  test.each([new Error('No good: sk-abcdefgh12345'), 'Bearer abcdefgh12345', undefined, Object.create(null)])(
    'may throw anything (%#)',
    async (thrown) => {
      const outcome = await call(own(() => Promise.reject(thrown)));
      expect(outcome).toMatchObject({ ok: false, retryable: false, message: expect.not.stringContaining('abcdefgh') });
    },
  );

  test('gets a prompt of its own each time, with parallel results in one message', async () => {
    const doStream = vi.fn(saying().doStream);
    const messages = [user('hi'), assistant(text('a')), result('1', 'x'), result('2', 'y')];
    await call(own(doStream), { messages });
    await call(own(doStream), { messages });
    const [first, second] = doStream.mock.calls.map(([{ prompt }]) => prompt);
    expect(second).toEqual(first);
    expect(second[1].content[0]).not.toBe(first[1].content[0]);
    expect(second.map(({ content }) => content.length)).toEqual([1, 1, 2]);
  });
});
