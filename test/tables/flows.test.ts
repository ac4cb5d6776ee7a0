import Database from 'better-sqlite3';
import { app, flow, service, tool } from 'refold';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { graph, node } from '../harness/graphs.ts';
import { scratchFolder, serve } from '../harness/server.ts';

const desk = service({
  name: 'desk',
  tools: { look: tool({ input: z.object({}), readOnly: true, run: () => 'seen' }) },
});
const look = (key, input = {}) => node(key, 'tool', { server_code: 'desk', tool_name: 'look', input });

async function started(definition, input) {
  const file = `${scratchFolder()}/read.db`;
  const flows = [flow({ name: 'f', graph: definition })];
  const server = await serve(app({ services: [desk], flows }), { env: { READ_MODEL_URL: `sqlite:${file}` } });
  const token = await server.token('ada');
  const call = async (method, path, body = undefined) => (await server.api(method, path, { token, body })).body.data;
  const reach = (status) => expect.poll(() => call('GET', '/api/runs')).toMatchObject([{ status }]);
  await call('POST', '/api/runs', { agent_code: 'f', run_id: 'r', input });
  function rows(query) {
    const database = new Database(file, { readonly: true });
    onTestFinished(() => database.close());
    return database.prepare(query).raw().all();
  }
  return { call, reach, rows };
}

test("a flow's question is listed and answered over REST, and only its calls are audited", async () => {
  const nodes = [
    node('ask', 'interrupt', { interrupt_id: 'ok', reason: 'review', message: 'Go?', metadata: { desk: 7 } }),
    look('yes'),
    look('no'),
    look('broken', { n: '{{ 1 | divided_by: 0 }}' }),
    node('mend', 'noop'),
  ];
  const edges = [
    { from: 'ask', to: 'yes', when: 'steps.ask' },
    { from: 'ask', to: 'no', when: '!steps.ask' },
    'yes>broken',
    { from: 'broken', to: 'mend', on: 'error' },
  ];
  const { call, reach, rows } = await started(graph(nodes, edges), { n: 1 });
  await reach('waiting_input');
  const question = { reason: 'input_required', question: 'ok', question_reason: 'review', metadata: { desk: 7 } };
  const listed = await call('GET', '/api/approvals');
  expect(listed).toMatchObject([{ ...question, message: 'Go?', tool: null, tool_call_id: null, input: { n: 1 } }]);
  expect(await call('GET', '/api/runs/r')).toMatchObject({ workflow_version: null, interrupts: listed });

  await call('POST', '/api/runs/r/resume', { resume: [{ interrupt_id: 'ok', status: 'resolved', payload: true }] });
  await reach('success');
  const { steps, loops } = await call('GET', '/api/runs/r/trace');
  expect(steps).toEqual(await call('GET', '/api/runs/r/steps'));
  expect(Object.fromEntries(steps.map((step) => [step.step_key, `${step.step_type} ${step.status}`]))).toEqual({
    ask: 'interrupt success',
    yes: 'tool success',
    no: 'tool skipped',
    broken: 'tool failed',
    mend: 'noop success',
  });
  expect(rows('select loop_id, parent_loop_id, status from loops').sort()).toEqual(
    loops.map((loop) => [loop.loop_id, loop.parent_loop_id, loop.status]).sort(),
  );
  expect(rows('select step_key, tool, allowed from tool_audit order by 1')).toEqual([
    ['broken', 'desk.look', null],
    ['yes', 'desk.look', 1],
  ]);
  expect(rows('select count(*) from approvals')).toEqual([[0]]);
});

test('a flow that fails while another of its branches is open reaches the tables', async () => {
  const nodes = [
    node('go', 'noop'),
    node('nap', 'sleep', { duration_ms: 60_000 }),
    look('read'),
    look('broken', { n: '{{ 1 | divided_by: 0 }}' }),
  ];
  const { reach, rows } = await started(graph(nodes, ['go>nap', 'go>read', 'read>broken']), {});
  await reach('failed');
  expect(rows("select step_key, status from run_steps where status <> 'success' order by 1")).toEqual([
    ['broken', 'failed'],
    ['nap', 'cancelled'],
  ]);
});

test('a large value that is only passed on is not copied into the rows of its steps', async () => {
  const input = { text: 'x'.repeat(100_000) };
  const naps = graph(['a', 'b'].map((key) => node(key, 'sleep', { duration_ms: 0 })));
  const { call, reach, rows } = await started(
    graph([node('again', 'loop', { until: 'iteration == 8', graph: naps })]),
    input,
  );
  await reach('success');
  const [[steps, characters]] = rows('select count(*), sum(length(input) + length(output)) from run_steps');
  expect(steps).toBe(25);
  expect(characters).toBeLessThan(input.text.length / 10);
  const trail = [];
  for (
    let at = { step_key: 'again', column: 'output' };
    at.step_key !== null;
    trail.push(`${at.step_key} ${at.column}`)
  ) {
    at = JSON.parse(rows(`select ${at.column} from run_steps where step_key = '${at.step_key}'`)[0][0]);
  }
  expect(trail).toEqual([
    'again/8 output',
    'again/8/b output',
    'again/8/b input',
    'again/8/a output',
    'again/8/a input',
    'again/8 input',
    'again input',
    'null input',
  ]);
  expect(await call('GET', '/api/runs/r/steps?limit=1')).toMatchObject([{ input, output: input }]);
});
