import { agent, app, flow, remote } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import { ALL_TABLES } from '../../projections/tables/all-tables.ts';
import { rebuildTables } from '../../projections/tables/index.ts';
import { openReadDatabase } from '../../src/adapters/read-model/index.ts';
import { exported, imported, sqliteUrl, storeAt } from '../backup/logs.ts';
import { project } from '../cli/refold.ts';
import { serve } from '../harness/server.ts';
import { KINDS, onEach, recordingLogger, rowsIn } from '../tables/world.ts';
import { echo, stuck } from './office.ts';

const TASK = 'Xanadu';

/** Answers once `answer` is called. */
function patient(name) {
  let answer = () => {};
  const allowed = new Promise((resolve) => (answer = resolve));
  const model = scriptedModel(({ userText }) => allowed.then(() => `${name}: ${userText}`));
  return { agent: agent({ name, model }), answer };
}

/** `lead` needs three of five: `near`, `far` on another server, and `middle`, which asks `leaf`. */
async function openFirm(farAgent = echo('far')) {
  const elsewhere = await serve(app({ agents: [farAgent] }));
  const far = remote({ name: 'far', url: `${elsewhere.url}/a2a/agents/far`, credential: 'far', auth: 'bearer' });
  const A2A_AUTH_CREDENTIALS_JSON = JSON.stringify({ far: await elsewhere.token('firm') });
  const broken = flow({
    name: 'broken',
    steps: (start) => start.step('try', (task) => Promise.reject(new Error(`No ${task}.`))),
  });
  const middle = flow({ name: 'middle', steps: (start) => start.agent('ask', { to: 'leaf' }) });
  const members = { near: 'near', far, broken, slow: 'slow', middle };
  const lead = flow({ name: 'lead', steps: (start) => start.group('panel', { members, requiredSuccesses: 3 }) });

  async function open(env = {}) {
    const leaf = patient('leaf');
    const agents = [echo('near'), stuck('slow').agent, leaf.agent, far];
    const settings = { ...env, A2A_AUTH_CREDENTIALS_JSON };
    const server = await serve(app({ agents, flows: [lead, middle, broken] }), { env: settings });
    const token = await server.token('ada', { tenant: 'acme' });
    const call = async (method, path, body = undefined) => (await server.api(method, path, { token, body })).body.data;
    const trace = () => call('GET', '/api/runs/r/trace');
    const standing = async () => {
      const { delegations, runs } = await trace();
      const childOf = ({ child_run_id }) => runs.find(({ run_id }) => run_id === child_run_id)?.status ?? '-';
      return delegations.map((row) => `${row.target_agent} ${row.status} ${childOf(row)}`);
    };
    return {
      ...server,
      call,
      trace,
      async begin(farStatus = 'succeeded') {
        await call('POST', '/api/runs', { agent_code: 'lead', run_id: 'r', thread_id: 't', input: TASK });
        await expect
          .poll(standing)
          .toEqual([
            'near succeeded success',
            `far ${farStatus} -`,
            'broken failed failed',
            'slow accepted running',
            'middle accepted waiting_external',
            'leaf accepted running',
          ]);
        const heard = { failed_members: 1, succeeded_members: farStatus === 'succeeded' ? 2 : 1 };
        await expect.poll(() => call('GET', '/api/runs/r')).toMatchObject({ delegation_groups: [heard] });
      },
      async finish() {
        leaf.answer();
        await expect.poll(standing).toContain('slow cancelled cancelled');
        await expect.poll(() => call('GET', '/api/runs/r')).toMatchObject({ status: 'success' });
      },
    };
  }
  return { elsewhere, open };
}

const sortedBy = (key, rows) => rows.toSorted((one, other) => (one[key] < other[key] ? -1 : 1));

test('the trace, the run and refold show each give the whole tree', async () => {
  const firm = await (await openFirm()).open();
  await firm.begin();
  await firm.finish();
  const { root_run, runs, steps, loops, delegations, delegation_groups } = await firm.trace();

  const ids = Object.fromEntries(runs.map(({ agent_code, run_id }) => [agent_code, run_id]));
  expect(Object.keys(ids)).toEqual(['lead', 'near', 'broken', 'slow', 'middle', 'leaf']);
  const ofPanel = (key) => ({ parent_run_id: 'r', group_step_key: 'panel', member_key: key, depth: 1, input: TASK });
  expect(delegations).toMatchObject([
    { ...ofPanel('near'), child_run_id: ids.near, endpoint_code: null, output: `near: ${TASK}` },
    { ...ofPanel('far'), child_run_id: null, endpoint_code: 'code', a2a_task_id: expect.any(String) },
    { ...ofPanel('broken'), error_code: 'delegation_failed', error_message: expect.stringContaining(`No ${TASK}.`) },
    { ...ofPanel('slow'), error_code: 'cancelled', output: null },
    { ...ofPanel('middle'), output: `leaf: ${TASK}` },
    { parent_run_id: ids.middle, source_agent: 'middle', parent_step_key: 'ask', member_key: null, depth: 2 },
  ]);
  for (const row of [...runs, ...delegations])
    expect(row).toMatchObject({ trace_id: root_run.trace_id, user_id: 'ada', tenant: 'acme' });
  for (const { delegation_id, parent_run_id, parent_step_key, child_run_id } of delegations) {
    const asking = { run_id: parent_run_id, step_key: parent_step_key, delegation_id };
    expect(steps).toContainEqual(expect.objectContaining(asking));
    expect(loops).toContainEqual(expect.objectContaining({ ...asking, loop_type: 'delegation' }));
    const child = { run_id: child_run_id, parent_run_id, delegation_id };
    if (child_run_id) expect(runs).toContainEqual(expect.objectContaining(child));
  }
  const members = delegations
    .slice(0, 5)
    .map((row) => ({ key: row.member_key, status: row.status, delegation_id: row.delegation_id, result: row.output }));
  const counts = { total_members: 5, succeeded_members: 3, failed_members: 1, cancelled_members: 1 };
  expect(delegation_groups).toMatchObject([{ strategy: 'quorum', status: 'succeeded', ...counts, members }]);
  expect((await firm.call('GET', '/api/runs/r')).delegation_groups).toEqual(delegation_groups);

  const below = await firm.call('GET', `/api/runs/${ids.middle}/trace`);
  expect(below.runs.map(({ agent_code }) => agent_code)).toEqual(['middle', 'leaf']);
  const token = await firm.token('bob', { tenant: 'acme' });
  for (const id of ['r', ids.leaf])
    expect((await firm.api('GET', `/api/runs/${id}/trace`, { token })).status).toBe(404);

  const { stdout } = await project().refold(['show', 'r'], { env: { EVENT_STORE_URL: firm.env.EVENT_STORE_URL } });
  const tree = stdout.split('\n').filter((line) => /^ *→/.test(line));
  expect(tree.map((line) => line.replace(/(?<=\S) +/g, ' '))).toEqual([
    `→ near panel/near succeeded run ${ids.near}`,
    `→ far panel/far succeeded task ${delegations[1].a2a_task_id}`,
    `→ broken panel/broken failed (delegation_failed) run ${ids.broken}`,
    `→ slow panel/slow cancelled (cancelled) run ${ids.slow}`,
    `→ middle panel/middle succeeded run ${ids.middle}`,
    `  → leaf ask succeeded run ${ids.leaf}`,
  ]);
});

onEach(KINDS, (emptyDatabase) => {
  test('the tables agree with the trace and with a rebuild, and erasure leaves no text in the tree', async () => {
    const READ_MODEL_URL = await emptyDatabase();
    const firm = await (await openFirm()).open({ READ_MODEL_URL });
    const [database, log] = [await openReadDatabase(READ_MODEL_URL), await storeAt(firm.env.EVENT_STORE_URL)];
    onTestFinished(() => database.close());
    const rows = () => rowsIn(database, ALL_TABLES);

    async function expectRowsOfTrace() {
      const { runs, delegations, delegation_groups, loops } = await firm.trace();
      const links = ({ run_id, parent_run_id, delegation_id, status }) => ({
        run_id,
        parent_run_id,
        delegation_id,
        status,
      });
      const shown = async () => {
        const found = await rows();
        const ofRuns = sortedBy('run_id', found.runs.map(links));
        return [sortedBy('delegation_id', found.delegations), found.delegation_groups, ofRuns];
      };
      await expect
        .poll(shown)
        .toEqual([
          sortedBy('delegation_id', delegations),
          delegation_groups.map(({ members: _members, ...row }) => row),
          sortedBy('run_id', runs.map(links)),
        ]);
      const columns = ['loop_id', 'parent_loop_id', 'loop_type', 'delegation_id', 'status'];
      const view = await database.sql.selectFrom('loops').select(columns).execute();
      expect(sortedBy('loop_id', loops)).toMatchObject(sortedBy('loop_id', view));
    }

    async function expectSameRebuilt() {
      const live = await rows();
      await rebuildTables({ database, log, logger: recordingLogger().logger });
      expect(await rows()).toEqual(live);
    }

    await firm.begin();
    await expectRowsOfTrace();
    await firm.finish();
    await expectRowsOfTrace();
    await expectSameRebuilt();

    const before = await rows();
    await firm.call('DELETE', '/api/threads/t');
    await expect.poll(() => exported(log)).not.toContain(TASK);
    await expect.poll(async () => JSON.stringify(await rows())).not.toContain(TASK);
    const erased = { input: null, output: null, error_message: null, erased_at: expect.any(String) };
    expect((await rows()).delegations).toEqual(before.delegations.map((row) => ({ ...row, ...erased })));
    expect((await rows()).delegation_groups).toEqual(before.delegation_groups);
    await firm.runtime.stop();
    await expectSameRebuilt();
  });
});

test('a store with open delegations is exported and imported, and they end there with no second task', async () => {
  const far = patient('far');
  const { open, elsewhere } = await openFirm(far.agent);
  const laptop = await open();
  await laptop.begin('accepted');
  const before = await laptop.trace();
  await laptop.runtime.stop();

  const EVENT_STORE_URL = sqliteUrl();
  await imported(await exported(await storeAt(laptop.env.EVENT_STORE_URL)), EVENT_STORE_URL);
  const server = await open({ EVENT_STORE_URL });
  far.answer();
  await server.finish();

  const { runs, delegations } = await server.trace();
  expect(runs.map(({ run_id }) => run_id)).toEqual(before.runs.map(({ run_id }) => run_id));
  expect(delegations[1]).toMatchObject({ a2a_task_id: before.delegations[1].a2a_task_id, output: `far: ${TASK}` });
  const tasks = await elsewhere.api('GET', '/api/runs', { token: await elsewhere.token('firm') });
  expect(tasks.body.data).toHaveLength(1);
});
