import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Pool } from 'undici';
import { signToken } from '../../dist/gateways/identity/sign-token.js';
import { ratesSideBySide } from '../side-by-side.mjs';

const CONCURRENCY = 64;
const secret = randomBytes(32).toString('hex');
const HELLO = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };

/** It speaks plain HTTP, because the SDK's client would be slower than either server. */
async function serverOn(kind, { env, folder }) {
  const options = { cwd: folder, env: { ...process.env, ...env, JWT_SECRET: secret } };
  const child = fork(new URL('../mcp-server.mjs', import.meta.url), [kind], options);
  const [port] = await once(child, 'message');
  const pool = new Pool(`http://127.0.0.1:${port}`, { connections: CONCURRENCY });
  const headers = {
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    authorization: `Bearer ${await signToken({ secret }, { id: 'ada', roles: [], scopes: [] })}`,
  };
  let id = 0;
  const send = async (method, params) => {
    const body = JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params });
    const response = await pool.request({ method: 'POST', path: '/mcp', headers, body });
    return { session: response.headers['mcp-session-id'], text: await response.body.text() };
  };
  const { session } = await send('initialize', HELLO);
  if (session) headers['mcp-session-id'] = session;

  async function add(a) {
    const { text } = await send('tools/call', { name: 'math_add', arguments: { a, b: 1 } });
    assert.ok(text.includes(`"text":"${a + 1}"`), text);
  }
  const stop = async () => {
    await pool.close();
    child.disconnect();
    await once(child, 'exit');
  };
  return { add, stop };
}

export const mcp = {
  columns: ['calls_per_s', 'sdk_calls_per_s'],
  async measure(job) {
    const servers = [await serverOn('refold', job), await serverOn('sdk', job)];
    const calls = servers.map(({ add }) => add);
    const rates = await ratesSideBySide(calls, CONCURRENCY, job.seconds);
    await Promise.all(servers.map(({ stop }) => stop()));
    const [calls_per_s, sdk_calls_per_s] = rates.map(Math.round);
    return { calls_per_s, sdk_calls_per_s };
  },
  targets: ({ calls_per_s, sdk_calls_per_s }) => [
    { what: "a durable MCP call over one on the SDK's server", value: calls_per_s / sdk_calls_per_s, atLeast: 0.5 },
  ],
};
