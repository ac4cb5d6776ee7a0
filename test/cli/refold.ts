import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { RAISED_LIMITS } from '../harness/raised-limits.ts';
import { apiAt, ISOLATED, scratchFolder } from '../harness/server.ts';

const BIN = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));
export const EXAMPLE = fileURLToPath(new URL('../../examples/support/app.ts', import.meta.url));

const INHERITED = Object.entries(process.env).filter(
  ([name]) => !(name in ISOLATED) && !/^(npm_|(LEDGER|SEARCHES|HELPDESK)_FILE$|LOG_LEVEL$|NODE_PATH$)/.test(name),
);
const SETTINGS = { ...Object.fromEntries(INHERITED), ...RAISED_LIMITS, SERVER_HOST: '127.0.0.1', SERVER_PORT: '0' };

/** A folder with these files and no node_modules, in which the built bin is run. */
export function project(files = {}) {
  const folder = scratchFolder();
  const has = (name) => existsSync(join(folder, name));
  const lines = (name) => (has(name) ? readFileSync(join(folder, name), 'utf8').trim().split('\n') : []);
  const write = (name, text) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  };
  for (const [name, text] of Object.entries(files)) write(name, text);

  function launch(args, env = {}) {
    const child = spawn(BIN, args, { cwd: folder, env: { ...SETTINGS, ...env } });
    const seen = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (seen[name] += text));
    const exited = once(child, 'close').then(([code]) => ({ code, ...seen }));
    const kill = (signal) => {
      child.kill(signal);
      return exited;
    };
    onTestFinished(() => kill('SIGKILL'));
    const prints = (text) => expect.poll(() => seen.stdout + seen.stderr).toContain(text);
    return { child, seen, exited, kill, prints, type: (line) => child.stdin.write(`${line}\n`) };
  }

  function refold(args, { env = {}, input = '' } = {}) {
    const { child, exited } = launch(args, env);
    child.stdin.on('error', () => {}).end(input);
    return exited;
  }

  async function listening(args, env = {}) {
    const server = launch(args, env);
    await server.prints('http://127.0.0.1:');
    const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(server.seen.stdout);
    return { ...server, url, api: apiAt(url) };
  }

  const ledger = () => lines('.refold/example-ledger.jsonl').map((line) => JSON.parse(line));
  return { has, lines, write, launch, refold, listening, ledger };
}

/** How every mistake ends: one line on standard error, and nothing else. */
export function expectMistake({ code, stdout, stderr }, text) {
  expect(stderr).toMatch(/^refold: .*\n$/);
  expect(stderr).toMatch(text);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
}

/** Its model calls the tool that the user names, with the rest as `note`, and repeats the result. */
export const WORKSHOP = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';

const input = z.object({ note: z.string() });
const tools = {
  slow: tool({ input, async run(_input, { signal }) {
    appendFileSync('effects', 'slow\\n');
    while (!existsSync('gate')) await sleep(10, undefined, { signal });
    return 'finished';
  } }),
  pay: tool({ input, approval: true, run: ({ note }) => note }),
  wire: tool({ input, approval: true, approverScope: 'boss', run: () => 'wired' }),
  leak: tool({ input, run() { console.log('noise'); Promise.reject(new Error('forgotten')); return 'leaked'; } }),
};
const model = scriptedModel(({ messages, userText, toolResults: [result] }) => {
  const [name, note = ''] = userText.split(/ (.*)/s);
  if (name === 'fail') throw new Error('no luck');
  if (messages.at(-1).role === 'tool') return { text: 'Got ' + result.text, usage: { inputTokens: 12, outputTokens: 3 } };
  return name in tools ? { toolCalls: [{ name: 'shop.' + name, input: { note } }] } : 'Heard ' + userText;
});
setInterval(() => {}, 1000);
export default app({ agents: [agent({ name: 'clerk', model, services: [service({ name: 'shop', tools })] })] });
`;
