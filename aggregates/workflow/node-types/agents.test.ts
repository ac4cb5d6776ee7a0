import { expect, test } from 'vitest';
import { chain, compiled, problemsIn } from '../../../test/aggregates/workflow.test-kit.ts';
import { mermaidOf } from '../mermaid.ts';

const WEEK_MS = 7 * 24 * 3_600_000;
const one = (type, config) => chain({ key: 'go', type, config });
const members = (count) => Array.from({ length: count }, (_, at) => ({ key: `m${at}`, target_agent: `agent${at}` }));
const group = (config) => one('agent_group', { members: members(3), strategy: 'all', ...config });

test("GoAI's example compiles", () => {
  const ask = { key: 'ask', type: 'interrupt', config: { interrupt_id: 'ok', reason: 'approval' } };
  const config = { capability: 'write', input_from: ['ask'], routing_policy: 'registry' };
  const graph = compiled(chain(ask, { key: 'go', type: 'agent', config }));
  expect(graph.nodes[1]).toEqual({
    key: 'go',
    type: 'agent',
    inputFrom: ['ask'],
    config: { capability: 'write', requestTimeoutMs: 120_000, deadlineMs: WEEK_MS },
  });
  expect(mermaidOf(graph)).toContain('n1[["go · agent that can write"]]');
});

test('an agent_tool is named after its target and capability', () => {
  const { config } = compiled(one('agent_tool', { target_agent: 'writer', capability: 'write' })).nodes[0];
  expect(config.toolName).toBe('agent_writer_write');
});

test("a member has its group's times unless it sets its own", () => {
  const given = [{ key: 'own', target_agent: 'slow', deadline_ms: 9, timeout_ms: 8 }, ...members(1)];
  const graph = compiled(group({ members: given, strategy: 'ANY', deadline_ms: 50, on_settle: 'finish' }));
  expect(graph.nodes[0].config).toEqual({
    strategy: 'any',
    requiredSuccesses: 1,
    onSettle: 'finish',
    members: [
      { key: 'own', target: 'slow', deadlineMs: 9, requestTimeoutMs: 8 },
      { key: 'm0', target: 'agent0', deadlineMs: 50, requestTimeoutMs: 120_000 },
    ],
  });
  expect(mermaidOf(graph)).toContain('go · 1 of slow, agent0');
});

test.each([
  ['target_agent: Name an agent', one('agent', { capability: 'write' })],
  ['capability: It is required where', one('agent', { routing_policy: 'registry' })],
  ['Did you mean "target_agent"?', one('agent', { target_agent: 'a', targetAgent: 'b' })],
  ['timeout_ms: It must be a whole number from 0 to 300000', one('agent', { target_agent: 'a', timeout_ms: 300_001 })],
  ['retry: The other agent may already have acted', one('agent', { target_agent: 'a', retry: { attempts: 2 } })],
  ['config.input: ', one('agent', { target_agent: 'a', input: '{{ steps.later }}' })],
  ['2 to 64 members (LIMIT_GROUP_MEMBERS), not 65', group({ members: members(65) })],
  ['2 to 64 members (LIMIT_GROUP_MEMBERS), not 1', group({ members: members(1) })],
  ['members.1: It must be an object', group({ members: [...members(1), 'writer'] })],
  ['members.1.key: Another member has "m0"', group({ members: [...members(1), { key: 'm0', target_agent: 'b' }] })],
  ['Member m0 asks the same', group({ members: [...members(1), { key: 'b', target_agent: 'agent0' }] })],
  ['A quorum needs a number from 1 to 3', group({ strategy: 'quorum' })],
  ['A quorum needs a number from 1 to 3', group({ strategy: 'quorum', required_successes: 4 })],
])('it says: %s', (problem, source) => {
  expect(problemsIn(source)).toEqual([expect.stringContaining(problem)]);
});
