import { expect, test } from 'vitest';
import { contractOf } from '../rest/openapi.ts';
import { answer, ask, call, chain, openStudio } from './studio.ts';

const statuses = ({ nodes }) => Object.fromEntries(nodes.map(({ key, status }) => [key, status]));

test("a run's graph shows each node's state and each edge's fate, and sums up iterations", async () => {
  const studio = await openStudio();
  const ada = await studio.as('ada');
  const expectDescribed = contractOf((await studio.api('GET', '/openapi.json')).body);
  const body = chain(call('say', 'note', { text: '{{ item }}' }), ask('ok'));
  await ada.publish('writer', {
    entry_node: 'begin',
    nodes: [
      { key: 'begin', type: 'noop' },
      call('never', 'note', { text: 'A private word' }),
      { key: 'each', type: 'map', config: { items: 'input.texts', concurrency: 1, on_error: 'collect', graph: body } },
      { key: 'twice', type: 'loop', config: { until: 'iteration == 2', graph: chain({ key: 'rest', type: 'noop' }) } },
    ],
    edges: [
      { from: 'begin', to: 'never', when: 'false' },
      { from: 'begin', to: 'each' },
      { from: 'each', to: 'twice' },
    ],
  });
  let run = await ada.run('writer', { run_id: 'r', input: { texts: ['bad', 'a', 'b'] } });
  const response = await ada.get('/api/runs/r/workflow');
  expectDescribed('GET /api/runs/:id/workflow', undefined, response);
  expect(response.text).not.toContain('private');
  const during = response.body.data;
  expect(during).toMatchObject({ workflow_version: 1, status: 'waiting_input', entry_node: 'begin' });
  expect(statuses(during)).toEqual({ begin: 'success', never: 'skipped', each: 'waiting', twice: 'not_started' });
  expect(during.edges.map(({ taken }) => taken)).toEqual([false, true, null]);
  expect(during.nodes[2]).toMatchObject({
    interrupt_ids: [run.interrupts[0].id],
    iterations: {
      total: 3,
      statuses: { failed: 1, running: 1, not_started: 1 },
      graph: { nodes: [{ statuses: { failed: 1, success: 1 } }, { statuses: { not_started: 1, waiting: 1 } }] },
    },
  });

  for (const next of ['waiting_input', 'success']) {
    await ada.must(ada.post('/api/runs/r/resume', answer(run)));
    run = await ada.reach('r', next);
  }
  const { nodes } = await ada.read('/api/runs/r/workflow');
  expect(nodes.slice(2)).toMatchObject([
    { status: 'success', interrupt_ids: [], iterations: { total: 3, statuses: { failed: 1, success: 2 } } },
    { status: 'success', iterations: { total: 2, statuses: { success: 2 } } },
  ]);
});

test('an agent is a graph of one node', async () => {
  const ada = await (await openStudio()).as('ada');
  await ada.run('clerk', { run_id: 'r', input: 'Hello' });
  expect(await ada.read('/api/runs/r/workflow')).toMatchObject({
    workflow_version: null,
    nodes: [{ key: 'clerk', type: 'agent_loop', status: 'success' }],
    edges: [],
  });
});
