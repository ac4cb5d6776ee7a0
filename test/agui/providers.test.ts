import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openDesk } from './desk.ts';

const chunk = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });
const block = (index, content_block, delta) => [
  { type: 'content_block_start', index, content_block },
  { type: 'content_block_delta', index, delta },
  { type: 'content_block_stop', index },
];

const WIRES = {
  openai: {
    start: [],
    think: (text) => [chunk({ reasoning_content: text })],
    text: (content) => [chunk({ content })],
    call: (args) => [chunk({ tool_calls: [{ index: 0, id: 'c', function: { name: 'desk_look', arguments: args } }] })],
    end: [chunk({}, 'stop')],
  },
  anthropic: {
    start: [{ type: 'message_start', message: { id: 'm', usage: { input_tokens: 7 } } }],
    think: (thinking) => block(0, { type: 'thinking', thinking: '' }, { type: 'thinking_delta', thinking }),
    text: (text) => block(1, { type: 'text', text: '' }, { type: 'text_delta', text }),
    call: (partial_json) =>
      block(2, { type: 'tool_use', id: 'c', name: 'desk_look' }, { type: 'input_json_delta', partial_json }),
    end: [
      { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 5 } },
      { type: 'message_stop' },
    ],
  },
};

describe.for(Object.keys(WIRES))('in the %s format', (provider) => {
  const wire = WIRES[provider];
  const sse = (events) => [...wire.start, ...events].map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
  const whole = (events) => (response) => response.end(sse([...events, ...wire.end]));

  async function deskWith(...responses) {
    const bodies = [];
    const server = createServer(async (request, response) => {
      bodies.push(Buffer.concat(await request.toArray()).toString());
      responses[bodies.length - 1](response.setHeader('content-type', 'text/event-stream'));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const name = provider.toUpperCase();
    const env = {
      [`MODEL_BASE_URL_${name}`]: `http://127.0.0.1:${server.address().port}/v1`,
      [`MODEL_API_KEY_${name}`]: 'a-key-for-tests',
    };
    return { ...(await openDesk({ model: `${provider}/some-model`, env })), bodies };
  }

  test('waits as long as a 429 asks, on the same stream', async () => {
    const busy = (response) =>
      response.writeHead(429, { 'retry-after': '1' }).end('{"error":{"message":"Slow down."}}');
    const desk = await deskWith(busy, whole(wire.text('Hello.')));
    const client = desk.client();
    await client.say('hi', { runId: 'r' });
    expect(client.lines).toEqual(['user: hi', 'assistant: Hello.']);
    const wait = (await desk.read('/api/runs/r/events')).find(({ type }) => type === 'WaitOpened');
    expect(Date.parse(wait.data.expires_at) - Date.parse(wait.at)).toBeGreaterThanOrEqual(1000);
  });

  test('takes back the reasoning, text and call of a stream that was cut', async () => {
    let cut = () => {};
    const half = (response) => {
      response.write(sse([...wire.think('Hm.'), ...wire.text('Hello th'), ...wire.call('{"val')]));
      cut = () => response.destroy();
    };
    const desk = await deskWith(half, whole(wire.text('Hello there.')), whole(wire.text('Bye.')));
    const client = desk.client().type('hi').begin();
    await client.sees('Hello th desk_look()');
    cut();
    expect((await client.finish()).outcome).toBe('success');
    expect(client.lines).toEqual(['user: hi', 'assistant: Hello there.']);
    await client.say('bye');
    expect(await desk.stored()).toEqual(client.lines);
    expect(desk.ran).toEqual([]);
  });

  test('tells the model of broken arguments, and runs the call that it corrects', async () => {
    const desk = await deskWith(
      whole(wire.call('{"value": ')),
      whole(wire.call('{"value":"A"}')),
      whole(wire.text('Found.')),
    );
    const client = desk.client();
    await client.say('hi');
    expect(desk.bodies[1]).toContain('invalid_input');
    expect(desk.ran).toEqual(['look A']);
    expect(client.lines.slice(3)).toEqual(['assistant: desk_look()', 'tool: found A', 'assistant: Found.']);
    expect(await desk.stored()).toEqual(client.lines);
  });
});
