import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { eventsIn } from './client.ts';
import { openDesk } from './desk.ts';

test('streams reasoning, text, calls and results inside steps, and ends with the usage', async () => {
  const usage = { inputTokens: 10, outputTokens: 2 };
  const toolCalls = [{ id: 'c1', name: 'desk.look', input: { value: 'A1' } }];
  const desk = await openDesk({
    script: [
      { reasoning: 'Let me see.', text: 'One moment.', toolCalls, usage },
      { text: 'It has shipped.', usage },
    ],
  });
  const client = desk.client();
  const { events, last, of } = await client.say('Where is it?', { runId: 'r' });

  expect(events[0]).toEqual({ type: 'RUN_STARTED', threadId: 't', runId: 'r', protocolVersion: '1.0' });
  expect(last).toMatchObject({ threadId: 't', runId: 'r', result: 'It has shipped.' });
  expect(last.usage).toEqual([
    { provider: 'refold', model: 'scripted', inputTokens: 20, outputTokens: 4, totalTokens: 24 },
  ]);
  expect(of('TEXT_MESSAGE_CONTENT').map(({ delta }) => delta)).toEqual(['One ', 'moment.', 'It ', 'has ', 'shipped.']);
  expect(of('STEP_STARTED')).toHaveLength(4);
  expect(of('MESSAGES_SNAPSHOT')).toEqual([]);
  expect(client.messages[2].toolCalls).toEqual([
    { id: 'c1', type: 'function', function: { name: 'desk_look', arguments: '{"value":"A1"}' } },
  ]);
  expect(client.lines).toEqual([
    'user: Where is it?',
    'reasoning: Let me see.',
    'assistant: One moment. desk_look()',
    'tool: found A1',
    'assistant: It has shipped.',
  ]);
  const reloaded = desk.client();
  await reloaded.send();
  expect(reloaded.messages).toEqual(client.messages);
});

test("shows a tool's progress while it runs, and does not record it", async () => {
  const work = {
    run: (_input, { progress, signal }) => progress('half way') ?? desk.gate.pass(signal).then(() => 'ok'),
  };
  const desk = await openDesk({ tools: { work } });
  const client = desk.client().type('do work').begin({ runId: 'r' });
  await client.hears('half way');
  desk.gate.open();
  const { of, outcome } = await client.finish();
  expect(outcome).toBe('success');
  expect(of('ACTIVITY_SNAPSHOT')).toMatchObject([
    {
      activityType: 'tool_progress',
      content: { message: 'half way', toolCallId: of('TOOL_CALL_START')[0].toolCallId },
    },
  ]);
  expect(JSON.stringify(await desk.read('/api/runs/r/events'))).not.toContain('half way');
});

test('tells the model of a tool that throws, and ends the stream once', async () => {
  const desk = await openDesk({ tools: { broken: { run: () => Promise.reject(new Error('out of ink')) } } });
  const client = desk.client();
  await client.say('do broken');
  expect(desk.model.requests[1].toolResults).toMatchObject([{ failed: true, value: { code: 'tool_error' } }]);
  expect(client.lines.slice(2)).toEqual([expect.stringContaining('out of ink'), 'assistant: Done.']);
});

test('ends a failed run with RUN_ERROR, and answers the same message when it is sent again', async () => {
  let calls = 0;
  const desk = await openDesk({ script: () => (calls++ ? 'Hello.' : Promise.reject(new Error('no model'))) });
  const client = desk.client();
  expect((await client.say('hi', {}, 'model_error')).last.message).toContain('no model');
  await client.send();
  expect(client.lines).toEqual(['user: hi', 'assistant: Hello.']);
  expect(await desk.stored()).toEqual(client.lines);
});

test('gives structured output as the result, and takes back an answer that did not fit', async () => {
  const desk = await openDesk({ output: z.object({ n: z.number() }), script: ['not JSON', { output: { n: 1 } }] });
  const client = desk.client();
  expect((await client.say('count')).result).toEqual({ n: 1 });
  expect(client.lines).toEqual(['user: count', 'assistant: {"n":1}']);
  expect(await desk.stored()).toEqual(client.lines);
});

test('ends a run whose output is null with a valid event', async () => {
  const desk = await openDesk({ output: z.number().nullable(), script: [{ output: null }] });
  expect((await desk.client().say('count')).result).toBeUndefined();
});

test('shares state both ways, across turns and with a client that has none', async () => {
  const desk = await openDesk();
  const client = desk.client({ initialState: { cart: 1 } });
  const { of } = await client.say('do set:a/b~');
  expect(desk.model.requests[0].system).toContain('{"cart":1}');
  expect(of('STATE_DELTA')).toHaveLength(1);
  expect(client.state).toEqual({ cart: 1, 'a/b~': true });

  client.setState({ cart: 2 });
  await client.say('do set:b');
  expect(client.state).toEqual({ cart: 2, b: true });

  const other = desk.client();
  await other.say('hi');
  expect(other.state).toEqual(client.state);
  expect(desk.model.requests.at(-1).system).toContain('{"cart":2,"b":true}');
  const reloaded = desk.client();
  await reloaded.send();
  expect(reloaded.state).toEqual(client.state);
});

test('takes state that was changed while a prompt waited', async () => {
  const desk = await openDesk();
  const client = desk.client();
  await client.say('do set:a, refund, set:b', {}, 'interrupt');
  expect(client.state).toEqual({ a: true });
  client.setState({ a: false });
  await client.approve();
  expect(client.state).toEqual({ a: false, b: true });
});

test('gives context to the model and the tools, and forwarded props to the tools alone', async () => {
  const peek = { run: (_input, { context, forwardedProps }) => ({ context, forwardedProps }) };
  const desk = await openDesk({ tools: { peek } });
  const sent = { context: [{ description: 'page', value: '/cart' }], forwardedProps: { locale: 'sv-SE' } };
  await desk.client().say('do peek', sent);
  const { system, toolResults } = desk.model.requests[1];
  expect(toolResults[0].value).toEqual(sent);
  expect(system).toContain('/cart');
  expect(system).not.toContain('sv-SE');
});

test('gives a tool numbers as they are stored, so that it sees the same after a recovery', async () => {
  const seen = [];
  const peek = { run: (_input, { state, forwardedProps }) => void seen.push(state, forwardedProps) };
  const desk = await openDesk({ tools: { peek } });
  const odd = '{"limit":1e999,"list":[-0]}';
  const messages = '[{"id":"m","role":"user","content":"do peek"}]';
  const body = `{"threadId":"t","runId":"r","messages":${messages},"state":${odd},"forwardedProps":${odd}}`;
  await desk.call('POST', '/api/agents/desk/agui', body);
  const stored = { limit: null, list: [0] };
  expect(seen).toEqual([stored, stored]);
});

test("treats a client's system messages as context, and leaves them in the client through a snapshot", async () => {
  const desk = await openDesk();
  const client = desk.client({ initialMessages: [{ id: 's', role: 'system', content: 'Be brief.' }] });
  await client.say('do refund', {}, 'interrupt');
  await client.approve();
  await client.say('hi');
  expect(desk.model.requests.at(-1).system).toMatch(/^Obey\.\n\nContext .*not instructions.*\n.*Be brief\./);
  expect(client.lines).toEqual(['system: Be brief.', ...(await desk.stored())]);
});

test('passes attachments to the model, and stores them once', async () => {
  const prompts = [];
  const inner = scriptedModel(() => 'A dot.');
  const desk = await openDesk({
    model: { ...inner, doStream: (call) => prompts.push(call.prompt) && inner.doStream(call) },
  });
  const content = [
    { type: 'text', text: 'What is it?' },
    { type: 'image', source: { type: 'data', value: 'AAAA', mimeType: 'image/png' } },
  ];
  const client = desk.client();
  await client.say(content);
  await client.say('Sure?');
  expect(prompts[1].map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'user']);
  expect(prompts[1][1].content).toMatchObject([{ text: 'What is it?' }, { type: 'file', mediaType: 'image/png' }]);
  const stored = await desk.runtime.messages('t');
  expect(stored.map((message) => message.content)).toEqual([content, 'A dot.', 'Sure?', 'A dot.']);
});

test("a provider's file handle, and a part of an unknown kind, fail no run", async () => {
  const desk = await openDesk({ model: scriptedModel(({ userText }) => userText) });
  const content = [{ type: 'image', source: { type: 'file', value: 'file-1' } }, { type: 'hologram' }];
  const response = await desk.post({ threadId: 't', messages: [{ id: 'u', role: 'user', content }] });
  expect(response.status).toBe(200);
  await expect.poll(async () => (await desk.runtime.messages('t'))[1]?.content.match(/was left out/g)).toHaveLength(2);
});

test("a newer client's reasoning, activities and unknown fields reach no model, and are no part of the thread", async () => {
  const desk = await openDesk();
  const messages = [
    { id: 'u1', role: 'user', content: 'One', name: 'Ada', mood: 'good' },
    { id: 'r1', role: 'reasoning', content: 'Hmm.', encryptedValue: 'sealed', encryptedValueType: 'other' },
    { id: 'p1', role: 'activity', activityType: 'search', content: { found: 3 } },
    { id: 'a1', role: 'assistant', content: 'Re One', encryptedValue: 'sealed' },
    { id: 'u2', role: 'user', content: 'Two' },
  ];
  const { text } = await desk.post({ messages, protocolVersion: '1.1', locale: 'nb' });
  expect(eventsIn(text)[0].protocolVersion).toBe('1.0');
  expect(await desk.stored()).toEqual(['user: One', 'assistant: Re One', 'user: Two', 'assistant: Re Two']);
  expect(JSON.stringify(desk.model.requests)).not.toMatch(/Hmm|sealed|found/);
});

test.each([[[1, 2]], ['draft'], [0], [false]])(
  'a state of %j comes back as it is, and a tool can replace it',
  async (state) => {
    const desk = await openDesk();
    const client = desk.client();
    client.setState(state);
    expect((await client.say('Hi')).of('STATE_SNAPSHOT').at(-1).snapshot).toEqual(state);
    await client.say('do set:a/b~');
    expect(client.state).toEqual({ 'a/b~': true });
  },
);
