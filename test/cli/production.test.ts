import { execFileSync, spawnSync } from 'node:child_process';
import { HttpAgent } from '@ag-ui/client';
import { expect, test } from 'vitest';
import { isInstalled, lacks, ownServer, query, scratchDatabase } from '../harness/databases.ts';
import { SECRET } from '../harness/server.ts';
import { EXAMPLE, project } from './refold.ts';

const TABLES = ['threads', 'messages', 'runs', 'run_steps', 'interrupts', 'users'];
const lacksClient = !process.env.TEST_REQUIRE_SERVERS && spawnSync('mysql', ['--version']).error !== undefined;

function mysqlClient(url) {
  const { hostname, port, username, password, pathname } = new URL(url);
  const args = ['--no-defaults', '-h', hostname, '-P', port || '3306', '-u', username, '-N', '-D', pathname.slice(1)];
  const env = { ...process.env, MYSQL_PWD: decodeURIComponent(password) };
  return (sql) =>
    execFileSync('mysql', [...args, '-e', sql], { env, encoding: 'utf8' })
      .trim()
      .split('\n');
}

test.skipIf(lacks('postgres', 'mysql') || lacksClient)(
  "on PostgreSQL and MySQL, an analyst sees a user's refund, and the same rows after a drop and a rebuild",
  async () => {
    const [log, tables] = [await scratchDatabase('postgres'), await scratchDatabase('mysql')];
    const env = { EVENT_STORE_URL: log, READ_MODEL_URL: tables, JWT_SECRET: SECRET, AUTH_REGISTRATION: 'open' };
    const { listening, refold, ledger } = project();
    const mysql = mysqlClient(tables);
    const password = 'correct horse';
    const added = await refold(['user', 'add', 'boss', '--role', 'admin', '--tenant', 'acme'], {
      env,
      input: password,
    });
    expect(added).toMatchObject({ code: 0, stderr: '' });
    const root = (await refold(['token', 'root', '--role', 'admin'], { env })).stdout.trim();

    const server = await listening(['serve', EXAMPLE], env);
    const account = { username: 'ada', email: 'ada@example.com', password };
    const { user_id } = (await server.api('POST', '/auth/register', { body: account })).body.data;
    await server.api('PUT', `/api/users/${user_id}`, { token: root, body: { scopes: ['orders:write'] } });
    const { token } = (await server.api('POST', '/auth/login', { body: account })).body.data;
    const client = new HttpAgent({
      url: `${server.url}/api/agents/support/agui`,
      headers: { authorization: `Bearer ${token}` },
      initialMessages: [{ id: 'm1', role: 'user', content: 'Please refund order 1001' }],
    });
    await client.runAgent({ runId: 'refund' });
    const interruptId = client.pendingInterrupts[0].id;
    await client.runAgent({ resume: [{ interruptId, status: 'resolved', payload: { approved: true } }] });
    expect(ledger()).toMatchObject([{ customer: user_id, amountCents: 4999 }]);

    await expect.poll(() => mysql('select run_id, user_id, status from runs')).toEqual([`refund\t${user_id}\tsuccess`]);
    const calls = "select name, status from run_steps where step_type = 'tool' order by sequence";
    expect(mysql(calls)).toEqual(['orders.lookup\tsuccess', 'orders.refund\tsuccess']);
    expect(mysql('select tool, answered_by from approvals')).toEqual([`orders.refund\t${user_id}`]);
    expect(mysql('select username, tenant from users order by 1')).toEqual(['ada\tNULL', 'boss\tacme']);
    expect(await server.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });

    const dump = () =>
      [...TABLES, 'approvals', 'tool_audit', 'loops'].map((name) => mysql(`select * from ${name}`).sort());
    const before = dump();
    await query(tables, `drop table ${TABLES.join(', ')}`);
    expect(await refold(['rebuild'], { env })).toMatchObject({ code: 0 });
    expect(dump()).toEqual(before);
  },
);

test.skipIf(lacks('postgres') || !isInstalled('mariadb'))(
  'with the read database crashed and refold killed, runs go on, and the tables later hold them all',
  async () => {
    const tables = await ownServer('mariadb');
    const env = {
      EVENT_STORE_URL: await scratchDatabase('postgres'),
      READ_MODEL_URL: tables.url,
      WORKER_LEASE_SECONDS: '1',
    };
    const { listening, ledger } = project();
    const ask = async ({ api }, run_id, input = 'Where is my order 1002?') => {
      const body = { agent_code: 'support', run_id, thread_id: run_id, input };
      expect((await api('POST', '/api/runs', { body })).status).toBe(202);
    };
    const burst = (server, name) =>
      Promise.all(Array.from({ length: 20 }, (_, index) => ask(server, `${name}-${index}`)));

    const first = await listening(['dev', EXAMPLE], env);
    await burst(first, 'before');
    await first.kill('SIGKILL');
    await tables.crash();

    const second = await listening(['dev', EXAMPLE], env);
    const read = async (id) => (await second.api('GET', `/api/runs/${id}`)).body.data;
    await ask(second, 'refund', 'Please refund order 1001');
    await expect.poll(() => read('refund')).toMatchObject({ status: 'waiting_input' });
    const resume = [
      { interruptId: (await read('refund')).interrupts[0].id, status: 'resolved', payload: { approved: true } },
    ];
    await second.api('POST', '/api/runs/refund/resume', { body: { resume } });
    for (const id of ['refund', 'before-19']) await expect.poll(() => read(id)).toMatchObject({ status: 'success' });
    expect(ledger()).toHaveLength(1);
    expect((await second.api('GET', '/api/runs')).status).toBe(503);

    await tables.restart();
    const counts = `select (select count(*) from runs where status = 'success') as runs, count(*) as messages from messages`;
    await expect.poll(() => query(tables.url, counts).catch(() => {})).toEqual([{ runs: 21, messages: 20 * 4 + 6 }]);
  },
);
