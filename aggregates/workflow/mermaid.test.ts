import { expect, test } from 'vitest';
import { callable, chain, compiled, environmentWith } from '../../test/aggregates/workflow.test-kit.ts';
import { mermaidOf } from './mermaid.ts';

const noop = (key: string) => ({ key, type: 'noop' });

test('maps, loops and flows are subgraphs, and edges show their conditions', () => {
  const environment = environmentWith({ sub: callable('sub', { graph: compiled(chain(noop('end'))) }) });
  const calls = chain({ key: 'call', type: 'flow', config: { flow: 'sub' } });
  const source = {
    entry_node: 'each_order',
    nodes: [
      { key: 'each_order', type: 'map', config: { items: 'input.orders', graph: calls } },
      { key: 'again', type: 'loop', config: { until: 'true', graph: chain({ key: '草稿', type: 'llm' }) } },
      { key: 'ask', type: 'interrupt', config: { interrupt_id: 'help', reason: 'failed' } },
    ],
    edges: [
      { from: 'each_order', to: 'again', when: 'input.size > 2' },
      { from: 'each_order', to: 'ask', on: 'error' },
    ],
  };
  expect(mermaidOf(compiled(source, environment))).toMatchInlineSnapshot(`
    "flowchart TD
      subgraph n0["each_order · map over input.orders"]
        subgraph n0_0["call · flow sub"]
          n0_0_0["end · noop"]
        end
      end
      subgraph n1["again · loop until true"]
        n1_0("草稿 · llm")
      end
      n2{{"ask · interrupt"}}
      n0 -->|"input.size #62; 2"| n1
      n0 -.->|"on error"| n2"
  `);
});

test.each(['"] --> x["', '<b>bold<b>', '`*x*` _y_', '%%{init: {}}%%', '#35; &amp; $$x$$', 'direction LR', 'fa:fa-car'])(
  'the key %s stays text',
  (key) => {
    const label = /^flowchart TD\n {2}n0\["([\w ,.#;-]*) · noop"\]$/.exec(mermaidOf(compiled(chain(noop(key)))))?.[1];
    expect(label).not.toContain('direction ');
    expect(label?.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)))).toBe(key);
  },
);
