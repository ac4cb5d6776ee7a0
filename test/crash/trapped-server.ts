import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { apiAt, ISOLATED, scratchFolder } from '../harness/server.ts';

export const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
export const linesOf = (file) => readFileSync(file, 'utf8').split('\n').slice(0, -1);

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

/** Once the test is over, the command must find that every run in the store replays as a match. */
export function replayByCommandAtEnd(app, env) {
  const cwd = scratchFolder();
  onTestFinished(async () => {
    const options = { cwd, env: { ...process.env, ...ISOLATED, ...env, TRAP_FOLDER: cwd } };
    const replaying = promisify(execFile)(
      process.execPath,
      [beside('../../dist/src/cli/main.js'), 'replay', app],
      options,
    );
    const { stdout, stderr } = await replaying.catch((failure) => failure);
    expect(stdout + stderr).toMatch(/^Replayed \d+ runs?: all match/);
  });
}

/** Resolves once the command listens, or has been killed. */
export async function launchWithTraps(args, env) {
  const folder = scratchFolder();
  const traps = trapsIn(folder);
  const command = [beside('../../dist/src/cli/main.js'), ...args];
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
  return { ...traps, url, api: apiAt(url), exited, signal, pid: child.pid, output: () => output };
}
