import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { app } from 'refold';
import { expect, test } from 'vitest';
import { ISOLATED, scratchFolder, serve } from '../harness/server.ts';
import { idle } from './flows.ts';

const page = readFileSync('docs/triggers.md', 'utf8');

test('the program in docs/triggers.md prints what it says, and exits', async () => {
  const [, source] = /```ts\n(.*?)```/s.exec(page);
  const env = { ...process.env, ...ISOLATED, EVENT_STORE_URL: `sqlite:${join(scratchFolder(), 'events.db')}` };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', source], { env });
  expect(stdout.trim()).toBe(/; \/\/ (.*)/.exec(source)[1]);
});

test('each `on` in its table starts an app, and its request starts a run', async () => {
  const ons = [...page.matchAll(/^\| `(\{.*?\})`/gm)].map(([, on]) => new Function(`return ${on}`)());
  expect(ons).toHaveLength(3);
  const { api, token } = await serve(app({ flows: ons.map((on, index) => idle(`flow-${index}`, on)) }));
  const [, path, scope, key, body] = /8080(\S+).*?--scope (\S+)\).*?Key: (.*?)'.*?-d '(.*?)'/s.exec(page);
  const request = { token: await token('helpdesk', { scopes: [scope] }), body, headers: { 'idempotency-key': key } };
  expect(await api('POST', path, request)).toMatchObject({
    status: 202,
    body: { data: { event_id: key, runs: [{ agent_code: 'flow-0' }] } },
  });
});
