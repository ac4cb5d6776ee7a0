import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../harness/server.ts';
import { approvalOf, openShop, REFUND, refusal } from './shop.ts';

async function refunded(ada, run_id, headers = {}) {
  await ada.post('/api/runs', { agent_code: 'support', input: 'Refund A1', run_id, thread_id: 't' }, headers);
  await ada.post(`/api/runs/${run_id}/resume`, approvalOf(await ada.reach(run_id, 'waiting_input')));
  return ada.reach(run_id, 'success');
}

test.each(['r', 'a:1.1'])('the loops of run %s form a tree, and each is read by its id', async (id) => {
  const ada = await (await openShop()).as('ada');
  await refunded(ada, id);
  const loops = await ada.read(`/api/runs/${id}/loops`);
  expect(loops.map((loop) => [loop.loop_id, loop.parent_loop_id, loop.loop_type, loop.step_key])).toEqual([
    [id, null, 'run', null],
    [`${id}:1.1`, id, 'step', 'support'],
    [`${id}:2.1`, `${id}:1.1`, 'step', 'support/turn-1'],
    [`${id}:3.1`, `${id}:1.1`, 'step', 'support/call-1'],
    [`${id}:4.1`, `${id}:1.1`, 'step', 'support/turn-2'],
  ]);
  expect(loops[0]).toMatchObject({ input_snapshot: 'Refund A1', output_snapshot: 'Done.', thread_id: 't' });
  expect(loops[3]).toMatchObject({ input_snapshot: REFUND, output_snapshot: { refundNumber: 1 }, status: 'success' });
  for (const loop of loops) expect(await ada.read(`/api/loops/${loop.loop_id}`)).toEqual({ ...loop, evaluations: [] });
  for (const absent of [`${id}:5.1`, `${id}:1.2`, `${id}:01.1`, 'x'.repeat(500)]) {
    expect(await ada.get(`/api/loops/${absent}`)).toMatchObject(refusal(404, 'LOOP_NOT_FOUND'));
  }
});

test("a stranger's run whose id looks like a step's loop does not hide that loop", async () => {
  const shop = await openShop();
  const [ada, bob] = [await shop.as('ada'), await shop.as('bob')];
  await ada.run('echo', { run_id: 'r' });
  await bob.run('echo', { run_id: 'r:1.1' });
  expect(await ada.read('/api/loops/r:1.1')).toMatchObject({ loop_type: 'step', user_id: 'ada' });
  expect(await bob.read('/api/loops/r:1.1')).toMatchObject({ loop_type: 'run', user_id: 'bob' });
});

test("a trace holds the run, its steps and loops, and its own part of the thread's messages", async () => {
  const ada = await (await openShop()).as('ada');
  const {
    interrupts: _open,
    plan: _plan,
    delegation_groups: _groups,
    version: _version,
    ...run
  } = await refunded(ada, 'r');
  const messages = await ada.read('/api/threads/t/messages');
  await ada.run('echo', { thread_id: 't' });
  expect(await ada.read('/api/runs/r/trace')).toEqual({
    root_run: run,
    runs: [run],
    steps: await ada.read('/api/runs/r/steps'),
    loops: await ada.read('/api/runs/r/loops'),
    delegations: [],
    delegation_groups: [],
    messages,
    evaluations: [],
  });
});

test('a trace that is too large is refused, and its loops are still paged', async () => {
  const ada = await (await openShop()).as('ada');
  await ada.run('echo', { run_id: 'r', input: 'long '.repeat(400_000) });
  expect(await ada.get('/api/runs/r/trace')).toMatchObject(refusal(413, 'PAYLOAD_TOO_LARGE', 'page by page'));
  expect((await ada.pages('/api/runs/r/loops', 100)).flat()).toHaveLength(3);
});

test("the header's trace id reaches the run, its events and its rows, and the SQL view has the same loops", async () => {
  const file = join(scratchFolder(), 'tables.db');
  const ada = await (await openShop({ READ_MODEL_URL: `sqlite:${file}` })).as('ada');
  const run = await refunded(ada, 'r', { 'x-trace-id': 'trace-7' });
  const loops = await ada.read('/api/runs/r/loops');
  const rows = [run, ...loops, ...(await ada.read('/api/runs/r/steps')), ...(await ada.read('/api/runs'))];
  const events = await ada.read('/api/runs/r/events');
  const tables = new Database(file, { readonly: true });
  onTestFinished(() => void tables.close());
  const stored = tables.prepare('select trace_id from runs union all select trace_id from run_steps').all();
  expect(stored).toHaveLength(5);
  const traceIds = [...rows, ...stored].map(({ trace_id }) => trace_id);
  expect(new Set([...traceIds, ...events.map(({ correlation_id }) => correlation_id)])).toEqual(new Set(['trace-7']));

  const parsed = ({ input_snapshot, output_snapshot, ...facts }) => ({
    ...facts,
    input_snapshot: JSON.parse(input_snapshot ?? 'null'),
    output_snapshot: JSON.parse(output_snapshot ?? 'null'),
  });
  expect(loops).toMatchObject(tables.prepare('select * from loops order by loop_id').all().map(parsed));
});
