import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const BIN = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));
const APP = fileURLToPath(new URL('app.ts', import.meta.url));

/** Runs a command to its end, and gives what it printed. */
export const refold = async ({ folder, env }, ...args) =>
  (await promisify(execFile)(process.execPath, [BIN, ...args], { cwd: folder, env })).stdout.trim();

/** One `refold serve`, through all its lives. It has a `url` only while its process is there to answer. */
export class Node {
  url = undefined;
  isFrozen = false;
  /** How it ended, each time that it did so unasked or badly. */
  mishaps = [];
  #child = undefined;
  #exited = undefined;
  #endingAsked = undefined;

  constructor(name, place) {
    this.name = name;
    this.place = place;
  }

  get pid() {
    return this.#child?.pid;
  }

  async start() {
    const { folder, env } = this.place;
    const log = openSync(join(folder, `${this.name}.log`), 'a');
    const child = spawn(process.execPath, [BIN, 'serve', APP, '--json'], {
      cwd: folder,
      env,
      stdio: ['ignore', 'pipe', log],
    });
    closeSync(log);
    [this.#child, this.#endingAsked] = [child, undefined];
    this.#exited = once(child, 'exit').then(([code, signal]) => {
      [this.#child, this.url, this.isFrozen] = [undefined, undefined, false];
      if ((signal ?? code) !== this.#endingAsked) this.mishaps.push(`${this.name} ended with ${signal ?? code}`);
    });
    const [banner] = (await Promise.race([once(createInterface(child.stdout), 'line'), this.#exited])) ?? [];
    if (!banner) throw new Error(`${this.name} did not start.`);
    this.url = JSON.parse(banner).url;
  }

  kill() {
    return this.#end('SIGKILL', 'SIGKILL');
  }

  stop() {
    return this.#end('SIGTERM', 0);
  }

  freeze(isFrozen) {
    this.isFrozen = isFrozen;
    this.#child?.kill(isFrozen ? 'SIGSTOP' : 'SIGCONT');
  }

  async #end(signal, ending) {
    this.#endingAsked = ending;
    this.#child?.kill(signal);
    await this.#exited;
  }
}
