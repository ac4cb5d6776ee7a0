import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { open, scratchFolder } from '../harness/server.ts';

const math = service({
  name: 'math',
  tools: { double: tool({ input: z.object({ n: z.number() }), readOnly: true, run: ({ n }) => ({ n: n * 2 }) }) },
});
const doubling = {
  entry_node: 'twice',
  nodes: [
    { key: 'twice', type: 'tool', config: { server_code: 'math', tool_name: 'double', input: { n: '{{ input.n }}' } } },
  ],
  output: '{{ steps.twice.result.structured_content }}',
};

test('a prompt is one llm step with the services of the flow, and text in its input is not a template', async () => {
  const model = scriptedModel([{ toolCalls: [{ name: 'math.double', input: { n: 2 } }] }, 'Four.']);
  const { runtime } = await open(
    app({ flows: [flow({ name: 'triage', prompt: 'Triage {{ input.text }}', services: [math], model })] }),
  );
  expect(await runtime.run('triage', { text: '{{ input }}' })).toMatchObject({
    status: 'success',
    output: { message: 'Four.' },
  });
  expect(model.requests[1]).toMatchObject({ userText: 'Triage {{ input }}', toolResults: [{ value: { n: 4 } }] });
});

test('a graph is an object, a path or a URL, and needs no model unless it asks one', async () => {
  const [json, yaml] = ['a.json', 'b.yaml'].map((name) => join(scratchFolder(), name));
  writeFileSync(json, JSON.stringify(doubling));
  writeFileSync(
    yaml,
    Object.entries(doubling)
      .map(([key, value]) => `${key}: ${JSON.stringify(value)}\r\n`)
      .join(''),
  );
  const flows = [doubling, json, pathToFileURL(yaml)].map((graph, index) => flow({ name: `f${index}`, graph }));
  const { runtime } = await open(app({ services: [math], flows }));
  for (const { name } of flows) expect((await runtime.run(name, { n: 3 })).output).toEqual({ n: 6 });
});

test('the input is parsed before a run is made, and the scopes are held to', async () => {
  const input = z.object({ cents: z.string().transform(Number), currency: z.string().default('EUR') });
  const pay = flow({ name: 'pay', input, scopes: ['pay'], steps: (start) => start.step('see', (given) => given) });
  const { runtime } = await open(app({ flows: [pay] }));
  expect((await runtime.run('pay', { cents: '5' })).output).toEqual({ cents: 5, currency: 'EUR' });
  await expect(runtime.run('pay', { cents: 5 })).rejects.toMatchObject({ fields: [{ field: 'input.cents' }] });
  await expect(runtime.run('pay', { cents: '5' }, { principal: { id: 'ada' } })).rejects.toMatchObject({
    code: 'AUTH_FORBIDDEN',
  });
});

test.each([[['Hi.', 'Bye.']], [[]], [[{ role: 'assistant', content: 'Hi.', likes: 3 }]]])(
  'a flow whose input has a field named messages gets %j as it is',
  async (messages) => {
    const input = z.object({ messages: z.array(z.unknown()) });
    const inbox = flow({ name: 'inbox', input, steps: (start) => start.step('see', (given) => given) });
    const { runtime } = await open(app({ flows: [inbox] }));
    expect((await runtime.run('inbox', { messages })).output).toEqual({ messages });
  },
);
