import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Runs a program to its end. It gives the time to the program's first message, and that message's figures. */
export async function timeProgram(path, args, { env, folder }, execArgv = []) {
  const began = performance.now();
  const stdio = ['ignore', 'ignore', 2, 'ipc'];
  const child = fork(beside(path), args, { cwd: folder, env: { ...process.env, ...env }, execArgv, stdio });
  let figures;
  child.once('message', (message) => {
    figures = { ms: performance.now() - began, ...message };
  });
  assert.deepEqual(await once(child, 'close'), [0, null]);
  return figures;
}

const REPORT = `process.on('exit', () => process.send({ rss_mb: Math.round(process.resourceUsage().maxRSS / 1024) }))`;

/** Node's flags that make a program send its peak memory as it exits. */
export const REPORT_AT_EXIT = ['--import', `data:text/javascript,${encodeURIComponent(REPORT)}`];

/** The real command, timed from its spawning to its exit. */
export const timeCommand = (args, job) => timeProgram('../dist/src/cli/main.js', args, job, REPORT_AT_EXIT);
