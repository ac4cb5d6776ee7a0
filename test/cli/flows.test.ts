import { expect, test } from 'vitest';
import { project } from './refold.ts';

const APP = `
import { app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';

const check = tool({ input: z.object({ n: z.number() }), run({ n }) { if (n === 17) throw new Error('unlucky'); return n; } });
const one = (node) => ({ entry_node: node.key, nodes: [node] });
const call = { key: 'check', type: 'tool', config: { server_code: 'desk', tool_name: 'check', input: { n: '{{ item }}' } } };
const ask = (key, response_schema) => ({ key, type: 'interrupt', config: { interrupt_id: key, reason: 'review', message: 'Say\\n' + key, response_schema } });
const graph = {
  entry_node: 'each',
  nodes: [
    { key: 'each', type: 'map', config: { items: 'input.list', on_error: 'collect', graph: one(call) } },
    ask('name'),
    ask('terms', { type: 'object', required: ['days'] }),
    ask('sure', { type: 'boolean' }),
    ...['left', 'right'].map((key) => ({ key, type: 'llm', config: { prompt: 'On the ' + key + ' is {{ steps.name }}' } })),
  ],
  edges: ['each name', 'name terms', 'terms sure', 'sure left', 'sure right'].map((edge) => edge.split(' ')).map(([from, to]) => ({ from, to })),
  output: { checked: '{{ steps.each.results | size }}', name: '{{ steps.name }}', terms: '{{ steps.terms }}', sure: '{{ steps.sure }}' },
};
const model = scriptedModel(({ userText }) => userText);
export default app({ services: [service({ name: 'desk', tools: { check } })], flows: [flow({ name: 'f', graph, model })] });
`;

test('a flow is run with JSON, answered in chat, and shown as a tree', async () => {
  const { refold } = project({ 'app.ts': APP });
  const input = JSON.stringify({ list: Array.from({ length: 30 }, (_, n) => n) });
  const waiting = await refold(['run', 'app.ts', input, '--thread', 't', '--json']);
  expect(waiting).toMatchObject({ code: 3, stderr: expect.stringMatching(/an answer to name\n.*It asks: Say name\n/) });

  const chat = await refold(['chat', 'app.ts', '--thread', 't'], { input: '1001\n{"days"\nsoon\n{"days":3}\nYes\n' });
  expect(chat.stdout).toContain('Waiting for an answer to name\n  Say\n  name\n');
  expect(chat.stdout).toMatch(/not one of the answers.*Not accepted: .*must be object/s);
  expect(chat.stdout.match(/^f> .*/gm).sort()).toEqual([
    'f> On the left is 1001',
    'f> On the right is 1001',
    'f> {"checked":29,"name":"1001","terms":{"days":3},"sure":true}',
  ]);
  expect(chat.code).toBe(0);

  const { stdout } = await refold(['show', JSON.parse(waiting.stdout).id]);
  expect(stdout).toMatch(/^each +map +success.*\n {2}0 +iteration +success.*\n {4}check +tool desk.check +success/m);
  expect(stdout).toMatch(
    /^ {2}17 +iteration +failed \(tool_error\).*\n.*\n {2}… +26 more +26 success\nname +interrupt/m,
  );
  expect(stdout.match(/ call +desk.check/g)).toHaveLength(4);
});
