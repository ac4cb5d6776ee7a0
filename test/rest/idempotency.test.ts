import { expect, test } from 'vitest';
import { approvalOf, openShop, refusal } from './shop.ts';

const KEY = { 'idempotency-key': 'order-1' };
const REUSED = refusal(409, 'IDEMPOTENCY_KEY_REUSED');
const said = (...contents) => ({ messages: contents.map((content) => ({ role: 'user', content })) });
const REQUEST = { agent_code: 'echo', thread_id: 't', input: said('Earlier', 'Hello') };

test('the same request gives the first run, and a change to any part of it is refused', async () => {
  const ada = await (await openShop()).as('ada');
  const first = await ada.post('/api/runs', REQUEST, KEY);
  expect(first.status).toBe(202);
  const { run_id } = first.body.data;
  // After an upgrade the key must still find the run, so the id that it stands for is fixed.
  expect(run_id).toBe('idem-3d445dd1731f128ffd2cf811aa57fcf8e906bbf1ee724c89');
  await ada.reach(run_id, 'success');

  const respelt = { input: REQUEST.input, trigger_type: 'api', model: '', thread_id: 't', agent_code: 'echo' };
  for (const same of [REQUEST, respelt]) {
    expect(await ada.post('/api/runs', same, KEY)).toMatchObject({ status: 200, body: { data: { run_id } } });
  }
  for (const change of [
    { agent_code: 'support' },
    { agent_code: 'unknown' },
    { thread_id: 'other' },
    { thread_id: undefined },
    { input: said('Changed', 'Hello') },
    { input: { ...REQUEST.input, note: 1 } },
    { trigger_type: 'manual' },
    { provider: 'openai' },
    { model: 'other' },
  ]) {
    expect(await ada.post('/api/runs', { ...REQUEST, ...change }, KEY), JSON.stringify(change)).toMatchObject(REUSED);
  }
  expect(await ada.read('/api/runs')).toHaveLength(1);
});

test('a key belongs to one user of one tenant, and a refused request does not use it up', async () => {
  const shop = await openShop();
  const ids = new Set();
  for (const [user, tenant] of [['ada'], ['ada', 'acme'], ['ada', 'globex'], ['bob', 'acme']]) {
    const caller = await shop.as(user, { tenant });
    expect((await caller.post('/api/runs', { agent_code: 'unknown' }, KEY)).status).toBe(404);
    const { status, body } = await caller.post('/api/runs', { agent_code: 'echo' }, KEY);
    expect(status).toBe(202);
    ids.add(body.data.run_id);
  }
  expect(ids.size).toBe(4);
});

test('requests that race on two servers start one run, which a third server still knows', async () => {
  const one = await openShop();
  const two = await openShop(one.env);
  const callers = [await one.as('ada'), await two.as('ada')];
  const race = (key, bodyOf) =>
    Promise.all(Array.from({ length: 8 }, (_, n) => callers[n % 2].post('/api/runs', bodyOf(n), key)));
  const statusesOf = (answers) => answers.map(({ status }) => status).sort();

  const equal = await race(KEY, () => REQUEST);
  expect(statusesOf(equal)).toEqual([...Array(7).fill(200), 202]);
  const { run_id } = equal[0].body.data;
  expect(equal.map(({ body }) => body.data.run_id)).toEqual(Array(8).fill(run_id));

  const differing = await race({ 'idempotency-key': 'order-2' }, (n) => ({
    agent_code: 'echo',
    input: said(`${n}`, 'Hi'),
  }));
  expect(differing.map(({ body }) => body.code).sort()).toEqual([...Array(7).fill('IDEMPOTENCY_KEY_REUSED'), 'OK']);

  await Promise.all([one.runtime.stop(), two.runtime.stop()]);
  const later = await (await openShop(one.env)).as('ada');
  expect(await later.post('/api/runs', REQUEST, KEY)).toMatchObject({ status: 200, body: { data: { run_id } } });
  expect(await later.post('/api/runs', { agent_code: 'echo' }, KEY)).toMatchObject(REUSED);
  expect(await later.read('/api/runs')).toHaveLength(2);
});

test("nobody can take the id that another's key stands for, or learn whether it is in use", async () => {
  const elsewhere = await (await openShop()).as('ada');
  const { run_id } = (await elsewhere.post('/api/runs', REQUEST, KEY)).body.data;
  const shop = await openShop();
  const [ada, bob] = [await shop.as('ada'), await shop.as('bob')];
  const waiting = await bob.run('support', { thread_id: 'bobs' });
  async function expectReserved() {
    for (const [path, body] of [
      ['/api/runs', { agent_code: 'echo', run_id }],
      ['/api/agents/echo/agui', { runId: run_id, messages: [{ id: 'm', role: 'user', content: 'Hi' }] }],
      ['/api/agents/support/agui', { runId: run_id, threadId: 'bobs', ...approvalOf(waiting) }],
    ]) {
      expect(await bob.post(path, body), path).toMatchObject(refusal(400, 'INVALID_ID', 'reserved'));
    }
  }
  await expectReserved();
  expect(await ada.post('/api/runs', REQUEST, KEY)).toMatchObject({ status: 202, body: { data: { run_id } } });
  await expectReserved();
});

test('the owner answers such a run over AG-UI under its own id', async () => {
  const shop = await openShop();
  const ada = await shop.as('ada');
  const { run_id } = (await ada.post('/api/runs', { agent_code: 'support', thread_id: 't' }, KEY)).body.data;
  const run = await ada.reach(run_id, 'waiting_input');
  const { text } = await ada.post('/api/agents/support/agui', { runId: run_id, threadId: 't', ...approvalOf(run) });
  expect(text).toContain('RUN_FINISHED');
  expect(shop.refunds).toHaveLength(1);
});

test('a key is at most 128 bytes, and does not go with a run id', async () => {
  const ada = await (await openShop()).as('ada');
  const post = (key, fields) => ada.post('/api/runs', { agent_code: 'echo', ...fields }, { 'idempotency-key': key });
  expect((await post('k'.repeat(128))).status).toBe(202);
  for (const key of ['k'.repeat(129), Buffer.from('é'.repeat(65)).toString('latin1')]) {
    expect(await post(key)).toMatchObject(refusal(400, 'VALIDATION_FAILED', '128 bytes'));
  }
  expect(await post('k', { run_id: 'r' })).toMatchObject(refusal(400, 'VALIDATION_FAILED', 'one or the other'));
});

test('the key of an erased run starts nothing again', async () => {
  const ada = await (await openShop()).as('ada');
  const { run_id } = (await ada.post('/api/runs', REQUEST, KEY)).body.data;
  await ada.reach(run_id, 'success');
  await expect.poll(async () => (await ada.delete('/api/threads/t')).status).toBe(200);
  expect(await ada.post('/api/runs', REQUEST, KEY)).toMatchObject(REUSED);
  expect(await ada.read('/api/runs')).toEqual([]);
});
