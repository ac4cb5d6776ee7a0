import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import { SECRET, scratchFolder, token } from '../harness/server.ts';
import { startProvider } from './provider.ts';
import { beside, launchWithTraps, linesOf, replayByCommandAtEnd } from './trapped-server.ts';

export const CUSTOMER = await token('ada');
export const ADMIN = await token('root', { roles: ['admin'] });

async function launch(env) {
  const server = await launchWithTraps(['serve', beside('processes/shop.mjs')], env);
  const { api } = server;
  const get = async (runId) => (await api('GET', `/api/runs/${runId}`, { token: ADMIN })).body.data;
  return {
    ...server,
    get,
    ask: (runId, input, { as = CUSTOMER, ...more } = {}) =>
      api('POST', '/api/runs', { token: as, body: { agent_code: 'plain', run_id: runId, input, ...more } }),
    answer: (runId, { id }, payload, as = CUSTOMER) =>
      api('POST', `/api/runs/${runId}/resume`, {
        token: as,
        body: { resume: [{ interruptId: id, status: 'resolved', payload }] },
      }),
    async until(runId, status) {
      await expect.poll(() => get(runId)).toMatchObject({ status });
      return get(runId);
    },
    async question(runId, reason) {
      await expect.poll(() => get(runId)).toMatchObject({ status: 'waiting_input', interrupts: [{ reason }] });
      return (await get(runId)).interrupts[0];
    },
  };
}

/** One store, one ledger and one model server, for any number of processes. An agent's name says how its refund works. */
export async function openShop({ format = 'openai', agents = ['plain', 'idempotent'], env = {} } = {}) {
  const folder = scratchFolder();
  const provider = await startProvider(format);
  const [store, ledger] = ['events.db', 'ledger'].map((name) => join(folder, name));
  writeFileSync(ledger, '');
  const settings = {
    ...provider.env,
    SHOP_FOLDER: folder,
    SHOP_AGENTS: agents.join(','),
    EVENT_STORE_URL: `sqlite:${store}`,
    JWT_SECRET: SECRET,
    SERVER_HOST: '127.0.0.1',
    SERVER_PORT: '0',
    WORKER_LEASE_SECONDS: '0.2',
    LOG_LEVEL: 'error',
    ...env,
  };
  const query = (sql, ...parameters) => {
    const database = new Database(store, { readonly: true });
    try {
      return database.prepare(sql).all(...parameters);
    } finally {
      database.close();
    }
  };
  return {
    provider,
    query,
    replayAtEnd: () => replayByCommandAtEnd(beside('processes/shop.mjs'), settings),
    start: (more = {}) => launch({ ...settings, ...more }),
    ledger: (what, order) =>
      linesOf(ledger)
        .map((line) => JSON.parse(line))
        .filter((entry) => entry.what === what && entry.order === order),
    events: (runId) =>
      query(
        'SELECT type, facts FROM events JOIN streams ON streams.id = stream_id WHERE name = ? ORDER BY version',
        `run-${runId}`,
      ).map(({ type, facts }) => ({ ...JSON.parse(facts), type })),
    /** Keeps the order's tools from finishing, until the function that it gives is called. */
    hold(order) {
      const file = join(folder, `hold-${order}`);
      writeFileSync(file, '');
      return () => rmSync(file);
    },
  };
}
