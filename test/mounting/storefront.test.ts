import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../agui/client.ts';
import { apiAt, ISOLATED, scratchFolder } from '../harness/server.ts';

const guide = readFileSync('docs/mounting.md', 'utf8');

/** The example as the guide starts it, in a process of its own. */
async function launch(cwd) {
  const [, bin, script] = /^npx (\S+) (\S+)/m.exec(guide);
  const env = { ...process.env, ...ISOLATED, SERVER_PORT: '0', LEDGER_FILE: 'ledger.jsonl' };
  const child = spawn(resolve('node_modules/.bin', bin), [resolve(script)], { cwd, env });
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));
  const exited = once(child, 'close');
  const kill = (signal) => child.kill(signal) && exited;
  onTestFinished(() => kill('SIGKILL'));
  const prints = async (pattern) => {
    await expect.poll(() => printed).toMatch(pattern);
    return pattern.exec(printed);
  };
  const [url] = await prints(/http:\/\/127\.0\.0\.1:\d+/);

  async function logIn(tenant, user) {
    const { headers } = await apiAt(url)('POST', '/login', { body: { tenant, user } });
    const [cookie] = headers.get('set-cookie').split(';');
    const api = (method, path, body) => apiAt(url)(method, path, { body, headers: { cookie } });
    return {
      api,
      list: async (path) => (await api('GET', `/assistant/api/${path}`)).body.data,
      chat: (more) => new Client({ origin: `${url}/assistant`, agent: 'support', headers: { cookie }, ...more }),
    };
  }
  return { logIn, prints, kill };
}

test("a large refund waits through a kill -9 for the customer's own manager, runs once and joins the thread", async () => {
  const folder = scratchFolder();
  const file = join(folder, 'ledger.jsonl');
  const ledger = () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse) : []);
  const [asking, answering] = [...guide.matchAll(/^curl -b \S+ .*?\$URL(\S+) \\\n\s+-d '(.*)'/gm)].map(
    ([, path, body]) => ({ path, body }),
  );
  const { threadId, messages } = JSON.parse(asking.body);

  const before = await launch(folder);
  const customer = await before.logIn('acme', 'ada');
  expect((await customer.api('POST', asking.path, asking.body)).text).toMatch(/pending_approval.*manager/s);
  const chat = customer.chat({ threadId, initialMessages: messages });
  await chat.say('Where is order 1003?');
  expect(chat.lines.at(-1)).toContain('is being packed');

  const [, runId, interruptId] = await before.prints(/managers of acme: run (\S+) waits for your answer to (\S+)\n/);
  const approve = ({ api }) =>
    api('POST', answering.path.replace('RUN_ID', runId), answering.body.replace('INTERRUPT_ID', interruptId));
  const rival = await before.logIn('globex', 'gil');
  expect(await rival.list('approvals')).toEqual([]);
  expect((await approve(rival)).status).toBe(404);
  expect((await approve(await before.logIn('globex', 'ada'))).status).toBe(404);
  expect((await approve(customer)).status).toBe(403);
  await before.kill('SIGKILL');

  const after = await launch(folder);
  const manager = await after.logIn('acme', 'max');
  expect(await manager.list('approvals')).toMatchObject([
    { run_id: runId, input: { id: '1002', amountCents: 12_900 } },
  ]);
  expect((await manager.api('GET', `/assistant/api/threads/${threadId}/messages`)).status).toBe(404);
  expect(ledger()).toEqual([]);
  for (const { status } of await Promise.all([approve(manager), approve(manager)])) expect(status).toBe(200);

  const returning = await after.logIn('acme', 'ada');
  const isOutcome = (message) => JSON.stringify(message).includes('was approved and carried out');
  const outcomes = async () => (await returning.list(`threads/${threadId}/messages`)).filter(isOutcome);
  await expect.poll(outcomes).toHaveLength(1);
  const resumed = returning.chat({ threadId, initialMessages: chat.messages });
  await resumed.say('Where is order 1002?');
  expect(resumed.lines.filter(isOutcome)).toHaveLength(1);
  expect(ledger()).toMatchObject([{ tenant: 'acme', customer: 'ada', orderId: '1002', amountCents: 12_900 }]);
  expect(await (await after.logIn('acme', 'max')).list('approvals')).toEqual([]);

  await returning.api('POST', '/logout');
  expect((await returning.api('GET', '/assistant/api/threads')).status).toBe(401);
  expect(await after.kill('SIGTERM')).toEqual([0, null]);
});

test("the guide's code is the example's", () => {
  const squeezed = (code) => code.replace(/\s+/g, ' ').trim();
  const sources = readdirSync('examples/storefront').map((name) => readFileSync(`examples/storefront/${name}`, 'utf8'));
  const blocks = [...guide.matchAll(/```ts\n(.*?)```/gs)];
  expect(blocks).not.toEqual([]);
  for (const [, block] of blocks) expect(squeezed(sources.join())).toContain(squeezed(block));
});
