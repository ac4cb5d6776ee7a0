import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { expect, onTestFinished } from 'vitest';
import { apiAt, ISOLATED, SECRET, scratchFolder, token } from '../harness/server.ts';
import { startProvider } from './provider.ts';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const linesOf = (file) => readFileSync(file, 'utf8').split('\n').slice(0, -1);

export const CUSTOMER = await token('ada');
export const ADMIN = await token('root', { roles: ['admin'] });

function trapsIn(folder) {
  const [trail, trap] = ['trail', 'trap'].map((name) => join(folder, name));
  writeFileSync(trail, '');
  return {
    /** The points passed since `arm`. */
    trail: () => linesOf(trail),
    /** Counts points from now on, and has the process signal itself at this one. */
    arm(point, signal = 'SIGKILL') {
      writeFileSync(trail, '');
      writeFileSync(`${trap}.new`, JSON.stringify([point, signal]));
      renameSync(`${trap}.new`, trap);
    },
    hasSprung: () => !existsSync(trap),
  };
}

/** Resolves once `refold serve` listens, or has been killed. */
async function launch(env) {
  const folder = scratchFolder();
  const traps = trapsIn(folder);
  const command = [beside('../../dist/src/cli/main.js'), 'serve', beside('processes/shop.mjs')];
  const child = spawn(process.execPath, ['--import', beside('processes/preload.mjs'), ...command], {
    cwd: folder,
    env: { ...process.env, ...ISOLATED, ...env, TRAP_FOLDER: folder },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(child, 'close').then(([code, signal]) => signal ?? code);
  const signal = (name) => {
    child.kill(name);
    return exited;
  };
  onTestFinished(() => signal('SIGKILL'));
  let output = '';
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (data) => {
        output += data;
        const found = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(output);
        if (found) resolve(found[1]);
      });
    }
    exited.then((how) => (how === 'SIGKILL' ? resolve(undefined) : reject(new Error(output))));
  });
  const api = apiAt(url);
  const get = async (runId) => (await api('GET', `/api/runs/${runId}`, { token: ADMIN })).body.data;
  return {
    ...traps,
    url,
    api,
    get,
    exited,
    signal,
    pid: child.pid,
    output: () => output,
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
