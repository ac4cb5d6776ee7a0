// Gives each peer and workload a scratch store and a fresh process, and prints one JSON line for each.
import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { percentile, range } from './work.mjs';

const POOL_SIZE = 20;
const WORKLOADS = { chain10: [64, 1], fanout16: [16], thread: [1], 'thread-delta': [1], start: [1] };
const langgraph = { adapter: './langgraph.mjs', pkg: '@langchain/langgraph', threads: true };
const PEERS = {
  'langgraph-sqlite': { ...langgraph, store: 'sqlite' },
  'langgraph-postgres': { ...langgraph, store: 'postgres' },
  dbos: { adapter: './dbos.mjs', pkg: '@dbos-inc/dbos-sdk', store: 'postgres' },
  mastra: { adapter: './mastra.mjs', pkg: '@mastra/core', store: 'postgres' },
};

function usage(problem) {
  console.error(`${problem}
usage: run [--postgres URL] [--seconds N] [--concurrency N] [--workload NAME] [PEER...]
workloads: ${Object.keys(WORKLOADS).join(' ')}
peers: ${Object.keys(PEERS).join(' ')}`);
  process.exit(2);
}

function readArgs() {
  const text = { type: 'string' };
  const options = {
    postgres: text,
    concurrency: text,
    seconds: { ...text, default: '4' },
    workload: { ...text, multiple: true },
  };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    usage(error.message);
  }
}

const { values, positionals } = readArgs();
const seconds = Number(values.seconds);
const workloads = values.workload ?? ['chain10', 'fanout16', 'thread', 'start'];
const usable = (peer) => PEERS[peer].store === 'sqlite' || values.postgres;
const peers = positionals.length ? positionals : Object.keys(PEERS).filter(usable);
if (!(seconds > 0 && Number.isFinite(seconds))) usage('--seconds must be a positive number');
if (values.concurrency && !/^[1-9]\d*$/.test(values.concurrency)) usage('--concurrency must be a positive integer');
if (values.postgres && !URL.canParse(values.postgres)) usage('--postgres must be a URL');
for (const name of workloads) if (!Object.hasOwn(WORKLOADS, name)) usage(`unknown workload: ${name}`);
for (const peer of peers) if (!Object.hasOwn(PEERS, peer)) usage(`unknown peer: ${peer}`);
for (const peer of peers) if (!usable(peer)) usage(`${peer} needs --postgres`);
if (!values.postgres && !positionals.length) console.error('No --postgres URL: skipping the Postgres peers');

// An interrupt ends the current child; its scratch store is then removed as usual.
const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort());

const withScratch = {
  async sqlite(use) {
    const dir = mkdtempSync('scratch-');
    return use(resolve(dir, 'peer.db')).finally(() => rmSync(dir, { recursive: true }));
  },
  async postgres(use) {
    const admin = new pg.Client(values.postgres);
    const name = `refold_peers_${randomBytes(6).toString('hex')}`;
    const url = Object.assign(new URL(values.postgres), { pathname: `/${name}` });
    await admin.connect();
    try {
      for (const setting of ['fsync', 'synchronous_commit']) {
        if ((await admin.query(`SHOW ${setting}`)).rows[0][setting] === 'off') throw new Error(`${setting} is off`);
      }
      await admin.query(`CREATE DATABASE ${name}`);
      return await use(url.href).finally(() => admin.query(`DROP DATABASE ${name} WITH (FORCE)`));
    } finally {
      await admin.end();
    }
  },
};

const inChild = (job) =>
  new Promise((done, fail) => {
    const t0 = performance.now();
    let result;
    fork('./child.mjs', {
      env: { ...process.env, PEERS_JOB: JSON.stringify(job) },
      execArgv: ['--no-deprecation'],
      stdio: ['ignore', 2, 2, 'ipc'],
      signal: interrupt.signal,
      timeout: Math.ceil(seconds + 180) * 1000,
    })
      .on('message', (figures) => (result = { figures, ms: performance.now() - t0 }))
      .on('error', fail)
      .on('close', (code, signal) => (result ? done(result) : fail(new Error(`child ended with ${signal ?? code}`))));
  });

async function measure(job) {
  const first = await inChild(job);
  if (job.workload !== 'start') return first.figures;
  // The first process created the schema and is not counted.
  const starts = [];
  for (const _ of range(3)) starts.push(await inChild(job));
  const p50_ms = percentile(
    starts.map(({ ms }) => ms),
    0.5,
  );
  return { runs_per_s: null, p50_ms, p99_ms: null, ...starts.at(-1).figures };
}

for (const workload of workloads) {
  for (const concurrency of values.concurrency ? [Number(values.concurrency)] : WORKLOADS[workload]) {
    for (const peer of peers) {
      const { adapter, pkg, store, threads } = PEERS[peer];
      if (workload.startsWith('thread') && !threads) continue;
      const { version } = JSON.parse(readFileSync(`node_modules/${pkg}/package.json`, 'utf8'));
      const job = { adapter, store, workload, concurrency, seconds, poolSize: POOL_SIZE };
      try {
        const figures = await withScratch[store]((target) => measure({ ...job, target }));
        console.log(JSON.stringify({ peer, version, store, workload, concurrency, ...figures }));
      } catch (error) {
        console.error(`${peer} ${workload} failed: ${error.message || error.code}`);
        process.exitCode = 1;
      }
      if (interrupt.signal.aborted) process.exit(130);
    }
  }
}
