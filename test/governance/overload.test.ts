import { request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { token } from '../harness/server.ts';
import { openOffice, statusesOf, turnedAway } from './office.ts';

const ONE_SLOT = { LIMIT_RUNS_PER_WORKER: '1' };

test('a user with a full queue is refused on every path that starts a run, and on no other', async () => {
  const office = await openOffice({ ...ONE_SLOT, LIMIT_QUEUED_PER_USER: '3' });
  const ada = await office.as('ada', { roles: ['admin'] });
  const principal = { id: 'ada' };
  const ended = await office.runtime.run('echo', 'Hi', { principal });
  const asked = await office.runtime.run('asker', 'Hi', { principal });
  const message = office.said('Hi');
  await ada.start('slow', { run_id: 'first' });
  await ada.start('echo', { run_id: 'queued' });
  await ada.start('lead', { run_id: 'delegating' });
  const { id } = (await ada.send('echo', message)).body.task;

  const refusals = [
    await ada.start('echo'),
    await ada.agui('echo'),
    await ada.call('POST', '/api/chat', { messages: [{ role: 'user', content: 'Hi' }] }),
    await ada.call('POST', `/api/runs/${ended.id}/replay`),
    await ada.call('POST', `/api/runs/${ended.id}/fork`),
    await ada.send('echo'),
    await ada.sendRpc('echo', 'SendStreamingMessage'),
    await ada.mcp('desk_rare'),
  ];
  for (const refusal of refusals) {
    expect(turnedAway(refusal), refusal.text).toMatchObject({ status: 429, waits: true });
    expect(refusal.text).toContain('LIMIT_QUEUED_PER_USER');
  }
  expect((await ada.mcp('echo', { message: 'Hi', thread_id: 't' })).text).toContain('LIMIT_QUEUED_PER_USER');
  expect((await ada.call('GET', '/api/runs')).body.data).toHaveLength(6);

  expect((await ada.start('echo', { run_id: 'queued' })).status).toBe(200);
  expect((await ada.send('echo', message)).body.task.id).toBe(id);
  const resume = [{ interrupt_id: asked.interrupts[0].id, status: 'resolved', payload: { approved: true } }];
  expect((await ada.call('POST', `/api/runs/${asked.id}/resume`, { resume })).status).toBeLessThan(300);
  const own = Array.from({ length: 5 }, () => office.runtime.run('echo', 'Hi', { principal }));
  expect((await ada.call('POST', '/api/runs/queued/cancel')).status).toBeLessThan(300);
  const attached = ada.call('GET', '/api/runs/delegating/stream');
  office.gate.open();
  expect((await attached).text).toContain('RUN_FINISHED');
  expect((await Promise.all(own)).map(({ status }) => status)).toEqual(Array(5).fill('success'));
  await expect.poll(async () => (await ada.start('echo')).status).toBe(202);
});

test("one user's flood stays bounded, and another's run overtakes what was accepted of it", async () => {
  const office = await openOffice({ ...ONE_SLOT, LIMIT_QUEUED_PER_USER: '20' });
  const [ada, bob] = [await office.as('ada'), await office.as('bob')];
  await ada.start('slow');
  const flood = await Promise.all(Array.from({ length: 8 }, () => statusesOf(25, () => ada.start('echo'))));
  const accepted = flood.flat().filter((status) => status !== 429);
  expect(new Set(accepted)).toEqual(new Set([202]));
  expect(accepted.length).toBeLessThan(20 + 8);
  expect((await bob.start('slow', { run_id: 'bobs' })).status).toBe(202);

  const root = await office.as('root', { roles: ['admin'] });
  const [first] = (await ada.call('GET', '/api/runs?agent_code=slow')).body.data;
  await ada.call('POST', `/api/runs/${first.run_id}/cancel`);
  await expect.poll(async () => (await bob.run('bobs')).status).toBe('running');
  expect((await root.call('GET', '/api/runs?status=success')).body.data.length).toBeLessThanOrEqual(1);
});

test('a full server refuses events and users who wait already, and at last everyone', async () => {
  const office = await openOffice({ ...ONE_SLOT, LIMIT_QUEUED_RUNS: '1' });
  const root = await office.as('root', { roles: ['admin'] });
  await root.start('slow');
  const publish = (id) => root.call('POST', '/api/events/tickets', {}, { 'idempotency-key': id });
  expect(await statusesOf(3, (n) => publish(['a', 'b', 'a'][n]))).toEqual([202, 503, 200]);
  expect((await root.start('echo')).status).toBe(202);
  const body = { code: 'SERVICE_UNAVAILABLE', message: expect.stringContaining('LIMIT_QUEUED_RUNS') };
  expect(turnedAway(await root.start('echo'))).toMatchObject({ status: 503, waits: true, body });
  const newcomers = await statusesOf(9, async (n) => (await office.as(`user${n}`)).start('echo'));
  expect(newcomers).toEqual([...Array(8).fill(202), 503]);
});

test('a node that is stopping takes no new run', async () => {
  const office = await openOffice({ SERVER_SHUTDOWN_TIMEOUT_SECONDS: '60' });
  const ada = await office.as('ada');
  await ada.start('slow', { run_id: 'r' });
  await expect.poll(async () => (await ada.call('GET', '/api/runs/r/steps')).text).toContain('desk.wait');
  const stopping = office.runtime.stop();
  expect(turnedAway(await ada.start('echo'))).toMatchObject({ status: 503, waits: true });
  office.gate.open();
  await stopping;
});

test('open bodies are bounded, for one user and for all, and small requests still pass', async () => {
  const office = await openOffice({ LIMIT_OPEN_BODY_BYTES: '200000' });
  const large = { input: 'x'.repeat(70_000) };
  async function leaveOpen(user, headers) {
    const authorization = `Bearer ${await token(user)}`;
    const upload = request(`${office.url}/api/runs`, {
      method: 'POST',
      headers: { authorization, 'content-type': 'application/json', ...headers },
    }).on('error', () => {});
    onTestFinished(() => upload.destroy());
    upload.write(' '.repeat(100_000));
    return upload;
  }
  const [ada, cy] = [await office.as('ada'), await office.as('cy')];
  const statusOf = (user) => async () => (await user.start('nobody', large)).status;
  const upload = await leaveOpen('ada', { 'content-length': 100_001 });
  await expect.poll(statusOf(ada)).toBe(429);
  expect(await statusOf(cy)()).toBe(404);
  await leaveOpen('bob', { 'transfer-encoding': 'chunked' });
  await expect.poll(statusOf(cy)).toBe(503);
  expect(turnedAway(await cy.send('echo', office.said(large.input)))).toMatchObject({ status: 503, waits: true });
  expect((await ada.start('echo')).status).toBe(202);
  upload.destroy();
  await expect.poll(statusOf(ada)).toBe(404);
});
