import { expect, test } from 'vitest';
import { workflowChecksum } from './checksum.ts';

const VECTOR = 'aa814120c4e9e01136f1eda0657f5ab6a4acebb1a7314fd8a1315539b24e6b03';

const ask = { key: 'ask', type: 'interrupt', config: { interrupt_id: 'ok', reason: 'approval' } };
const go = {
  key: 'go',
  type: 'agent',
  config: { capability: 'write', input_from: ['ask'], routing_policy: 'registry' },
};
const source = { entry_node: 'ask', nodes: [ask, go], edges: [{ from: 'ask', to: 'go' }] };

test("GoAI's example has GoAI's checksum, however it is spelt", () => {
  expect(workflowChecksum(source)).toBe(VECTOR);
  const spelt = {
    title: 'Unknown',
    edges: [{ to: 'go ', from: ' ask', label: 'next' }],
    nodes: [
      { ...ask, key: ' ask', x: 1, config: { reason: 'approval ', interrupt_id: ' ok', message: '', metadata: {} } },
      {
        ...go,
        config: {
          capability: ' write',
          input_from: ['ask '],
          routing_policy: 'Registry',
          target_agent: '',
          timeout_ms: 0,
        },
      },
    ],
    entry_node: 'ask ',
  };
  expect(workflowChecksum(spelt)).toBe(VECTOR);
});

test('absent edges are null, and a group says how many must succeed', () => {
  const members = [{ key: 'a' }, { key: 'b' }];
  const group = (config: object) => ({
    entry_node: 'g',
    nodes: [{ key: 'g', type: 'agent_group', config: { members, ...config } }],
  });
  expect(workflowChecksum(group({ strategy: 'ALL' }))).toBe(
    workflowChecksum({ ...group({ strategy: 'all', required_successes: 2 }), edges: null }),
  );
});

test('whatever changes a run changes the checksum', () => {
  const variants = [
    source,
    { ...source, output: '{{ steps.ask }}' },
    { ...source, edges: [{ from: 'ask', to: 'go', when: 'steps.ask' }] },
    { ...source, edges: [{ from: 'ask', to: 'go', on: 'error' }] },
    { ...source, nodes: [{ ...ask, config: { ...ask.config, message: ' ' } }, go] },
  ];
  expect(new Set(variants.map(workflowChecksum)).size).toBe(variants.length);
});
