import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { Pool } from 'undici';
import { frame, lastFrames, serveModel } from '../mock-model.mjs';
import { headersOf, secret } from '../nodes.mjs';
import { percentile, range, round } from '../peers/work.mjs';
import { ratesSideBySide } from '../side-by-side.mjs';

const [CONCURRENCY, LONE_TURNS] = [32, 201];
const CALL = { index: 0, id: 'call_1', function: { name: 'orders_lookup', arguments: '{"id":"1001"}' } };

/** It says a word and calls the tool, and then answers in 20 chunks. */
async function reply(req, res) {
  const hasResult = JSON.parse(await text(req)).messages.at(-1).role === 'tool';
  const deltas = hasResult
    ? range(20).map(() => ({ content: 'word ' }))
    : [{ content: 'Looking.' }, { tool_calls: [CALL] }];
  res.end(deltas.map((delta) => frame(delta)).join('') + lastFrames(hasResult ? 'stop' : 'tool_calls'));
}

async function serverOn(kind, { env, folder }, modelUrl) {
  const settings = {
    ...process.env,
    ...env,
    JWT_SECRET: secret,
    OPENAI_API_KEY: 'unused-key',
    OPENAI_BASE_URL: modelUrl,
  };
  const child = fork(new URL('../turn-server.mjs', import.meta.url), [kind], { cwd: folder, env: settings });
  const pool = new Pool(`http://127.0.0.1:${(await once(child, 'message'))[0]}`, { connections: CONCURRENCY });
  const headers = await headersOf('ada');

  /** Gives the time to the first token. */
  async function takeTurn() {
    const messages = [{ id: 'm', role: 'user', content: 'Where is order 1001?' }];
    const body = JSON.stringify({ threadId: randomUUID(), runId: randomUUID(), messages, tools: [], context: [] });
    const began = performance.now();
    let [wire, firstMs] = ['', undefined];
    for await (const bytes of (await pool.request({ method: 'POST', path: '/api/agents/support/agui', headers, body }))
      .body) {
      wire += bytes;
      if (wire.includes('Looking.')) firstMs ??= performance.now() - began;
    }
    assert(wire.includes('shipped') && wire.includes('word ') && wire.includes('RUN_FINISHED'), wire);
    return firstMs;
  }

  const stop = async () => {
    await pool.close();
    child.disconnect();
    await once(child, 'exit');
  };
  return { takeTurn, stop, firsts: [] };
}

export const turn = {
  stores: (hasPostgres) => (hasPostgres ? ['sqlite', 'postgres'] : ['sqlite']),
  columns: ['turns_per_s', 'bare_turns_per_s', 'first_token_ms', 'bare_first_token_ms'],
  async measure(job) {
    const modelUrl = await serveModel(reply);
    const servers = [await serverOn('refold', job, modelUrl), await serverOn('bare', job, modelUrl)];
    const turns = servers.map(({ takeTurn }) => takeTurn);
    const rates = await ratesSideBySide(turns, CONCURRENCY, job.seconds);
    for (const _ of range(LONE_TURNS)) for (const server of servers) server.firsts.push(await server.takeTurn());
    await Promise.all(servers.map(({ stop }) => stop()));
    const [turns_per_s, bare_turns_per_s] = rates.map(round);
    const [first_token_ms, bare_first_token_ms] = servers.map(({ firsts }) => percentile(firsts, 0.5));
    return { concurrency: CONCURRENCY, turns_per_s, bare_turns_per_s, first_token_ms, bare_first_token_ms };
  },
  targets: (own) => [
    { what: "turns a second over the bare handler's", value: own.turns_per_s / own.bare_turns_per_s, atLeast: 0.5 },
    { what: 'ms more before the first token', value: own.first_token_ms - own.bare_first_token_ms, atMost: 10 },
  ],
};
