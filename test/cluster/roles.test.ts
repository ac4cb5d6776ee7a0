import { describe, expect, test } from 'vitest';
import { project, WORKSHOP } from '../cli/refold.ts';
import { behindProxy } from '../contracts/faulty-proxy.ts';
import { lacks, query, scratchDatabase } from '../harness/databases.ts';
import { SECRET, token } from '../harness/server.ts';

async function cluster() {
  const url = await scratchDatabase('postgres');
  const folder = project({ 'app.ts': WORKSHOP });
  const env = { EVENT_STORE_URL: url, JWT_SECRET: SECRET, WORKER_LEASE_SECONDS: '3600' };
  const ada = await token('ada');
  async function node(role, more = {}) {
    const server = await folder.listening(['serve', 'app.ts', '--role', role], { ...env, ...more });
    const call = (method, path, body) => server.api(method, path, { token: ada, body });
    const ask = (run_id, input) => call('POST', '/api/runs', { agent_code: 'clerk', run_id, input });
    const statusOf = async (runId) => (await call('GET', `/api/runs/${runId}`)).body.data.status;
    return { ...server, call, ask, statusOf };
  }
  return { ...folder, url, node };
}

describe.skipIf(lacks('postgres'))('refold serve', () => {
  test('each role does its own job alone, and a worker is replaced with nothing lost or repeated', async () => {
    const { node, url, lines, write } = await cluster();
    const api = await node('api');
    await api.ask('r1', 'slow');
    expect((await api.call('GET', '/api/runs')).status).toBe(503);
    expect(await api.statusOf('r1')).toBe('queued');

    const worker = await node('worker');
    await expect.poll(() => lines('effects')).toEqual(['slow']);
    expect([(await worker.call('GET', '/ping')).status, (await worker.ask('r2', 'Hi')).status]).toEqual([200, 404]);
    await expect(query(url, 'select 1 from runs')).rejects.toThrow('does not exist');

    const stopped = worker.kill('SIGTERM');
    await expect.poll(() => worker.call('GET', '/ping').catch(() => 'closed')).toBe('closed');
    write('gate', '');
    expect((await stopped).code).toBe(0);
    const projector = await node('projector');
    await expect.poll(async () => (await api.call('GET', '/api/runs')).text).toContain('"queued"');
    expect((await projector.ask('r2', 'Hi')).status).toBe(404);

    await node('worker');
    await expect.poll(() => api.statusOf('r1')).toBe('success');
    expect((await api.call('GET', '/api/runs')).text).toContain('"success"');
    expect(lines('effects')).toEqual(['slow']);
  });

  test('a stop ends with its budget though the database hangs, and at once on a second signal', async () => {
    const { node, url, lines } = await cluster();
    const proxy = await behindProxy(url);
    const cutOff = await node('all', { EVENT_STORE_URL: proxy.url, SERVER_SHUTDOWN_TIMEOUT_SECONDS: '2' });
    await cutOff.ask('r1', 'slow');
    await expect.poll(() => lines('effects')).toHaveLength(1);
    proxy.swallowAnswers(true);
    const stopping = cutOff.kill('SIGTERM');

    const patient = await node('all', { SERVER_SHUTDOWN_TIMEOUT_SECONDS: '3600' });
    await patient.ask('r2', 'slow');
    await expect.poll(() => lines('effects')).toHaveLength(2);
    void patient.kill('SIGTERM');
    await expect.poll(() => patient.call('GET', '/ping').catch(() => 'closed')).toBe('closed');
    expect((await patient.kill('SIGTERM')).code).toBe(130);
    expect(await stopping).toMatchObject({ code: 0, stderr: expect.stringContaining('TIMEOUT_SECONDS ran out') });
  });
});
