import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { signToken } from '../dist/gateways/identity/sign-token.js';
import { REPORT_AT_EXIT } from './programs.mjs';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
export const secret = randomBytes(32).toString('hex');

export const headersOf = async (id) => ({
  authorization: `Bearer ${await signToken({ secret }, { id, roles: [], scopes: [] })}`,
  'content-type': 'application/json',
});

/** A real `refold serve` on loopback. `stop` gives its peak memory. */
export async function startNode({ folder, env }, app, role, settings = {}) {
  const child = fork(beside('../dist/src/cli/main.js'), ['serve', beside(app), '--role', role, '--json'], {
    cwd: folder,
    env: { ...process.env, ...env, JWT_SECRET: secret, SERVER_HOST: '127.0.0.1', SERVER_PORT: '0', ...settings },
    execArgv: REPORT_AT_EXIT,
    stdio: ['ignore', 'pipe', 2, 'ipc'],
  });
  process.once('exit', () => child.kill('SIGKILL'));
  const { value: banner } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  assert(banner, `The ${role} node did not start.`);
  return {
    url: JSON.parse(banner).url,
    tell: (message) => child.send(message),
    async stop() {
      child.kill('SIGTERM');
      const [[figures]] = await Promise.all([once(child, 'message'), once(child, 'exit')]);
      return figures;
    },
  };
}
