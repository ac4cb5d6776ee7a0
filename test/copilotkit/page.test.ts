import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { lacksBrowser, useBrowser } from '../harness/browser.ts';
import { ISOLATED, scratchFolder } from '../harness/server.ts';

const guide = readFileSync('docs/copilotkit.md', 'utf8');
const newPage = useBrowser();

/** A model on loopback, whose every word the test dictates. `next` gives its next request that holds the question. */
async function startModel() {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    const send = (delta, finish_reason = null) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    const end = (delta, reason) => {
      send(delta, reason);
      response.end('data: [DONE]\n\n');
    };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    requests.push({
      messages,
      hungUp: once(response, 'close'),
      say: (content) => send({ content }),
      finish: (content) => end({ content }, 'stop'),
      call: (name, input) =>
        end(
          { tool_calls: [{ index: 0, id: 'c', function: { name, arguments: JSON.stringify(input) } }] },
          'tool_calls',
        ),
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return {
    env: { OPENAI_API_KEY: 'sk-for-loopback', OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1` },
    async next(question = '') {
      const place = () => requests.findIndex(({ messages }) => JSON.stringify(messages).includes(question));
      await expect.poll(place).not.toBe(-1);
      return requests.splice(place(), 1)[0];
    },
  };
}

/** The example as the guide starts it, in a process of its own. */
async function launch(cwd, settings) {
  const [, bin, script] = /^npx (\S+) (\S+)/m.exec(guide);
  const env = { ...process.env, ...ISOLATED, LEDGER_FILE: 'ledger.jsonl', WORKER_LEASE_SECONDS: '1', ...settings };
  const child = spawn(resolve('node_modules/.bin', bin), [resolve(script)], { cwd, env });
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));
  const exited = once(child, 'close');
  const kill = () => child.kill('SIGKILL') && exited;
  onTestFinished(kill);
  const address = /http:\/\/127\.0\.0\.1:(\d+)/;
  await expect.poll(() => printed).toMatch(address);
  const [url, port] = address.exec(printed);
  return { url, port, kill };
}

function chatOn(page) {
  const button = (name) => page.getByRole('button', { name });
  const lines = [];
  return {
    button,
    async send(text) {
      await page.getByLabel('Message').fill(text);
      await button('Send').click();
    },
    /** Expects all that it has shown for good, and then these. */
    shows: (...more) => expect.poll(() => page.locator('li').allTextContents()).toEqual([...lines, ...more]),
    keeps: (...more) => lines.push(...more),
    idles: () => page.getByRole('button', { name: 'Send', disabled: false }).waitFor(),
  };
}

test.skipIf(lacksBrowser)('history, live output, prompts and Stop outlast a reload and a kill -9', async () => {
  const [folder, model] = [scratchFolder(), await startModel()];
  const ledger = join(folder, 'ledger.jsonl');
  const [first, page] = await Promise.all([launch(folder, { ...model.env, SERVER_PORT: '0' }), newPage()]);
  const origins = new Set();
  page.context().on('request', (request) => origins.add(new URL(request.url()).origin));
  const chat = chatOn(page);
  await page.goto(first.url);

  await chat.send('Hello <b>there</b>');
  const greeting = await model.next();
  greeting.say('Good ');
  await chat.shows('Hello <b>there</b>', 'Good ');
  await page.reload();
  await chat.shows('Hello <b>there</b>', 'Good ');
  greeting.finish('morning.');
  chat.keeps('Hello <b>there</b>', 'Good morning.');
  await chat.shows();

  for (const reloads of [false, true]) {
    await chat.send(`Count, ${reloads}`);
    const counting = await model.next();
    counting.say('One');
    chat.keeps(`Count, ${reloads}`);
    await chat.shows('One');
    if (reloads) await page.reload().then(() => chat.shows('One'));
    await chat.button('Stop').click();
    await counting.hungUp;
    await chat.idles();
    await page.reload();
    await chat.shows();
  }

  await chat.send('Refund order 1001');
  (await model.next()).call('orders_refund', { id: '1001', amountCents: 4999 });
  chat.keeps('Refund order 1001');
  await chat.button('Approve').waitFor();
  await page.reload();
  await chat.button('Approve').waitFor();

  // Two more threads are in mid-reply when the server dies, and their pages are never reloaded.
  const tabs = [];
  for (const question of ['A story', 'A poem']) {
    const tab = await page.context().newPage();
    const other = chatOn(tab);
    await tab.goto(first.url);
    await other.send(question);
    (await model.next()).say('Lost words');
    other.keeps(question);
    await other.shows('Lost words');
    tabs.push(other);
  }
  const [story, poem] = tabs;

  await first.kill();
  expect(existsSync(ledger)).toBe(false);
  await launch(folder, { ...model.env, SERVER_PORT: first.port });

  const retries = [await model.next('A story'), await model.next('A poem')];
  for (const retry of retries) retry.say('Once ');
  await Promise.all([story.shows('Once '), poem.shows('Once ')]);
  retries[0].finish('upon a time.');
  await story.shows('Once upon a time.');
  await poem.button('Stop').click();
  await retries[1].hungUp;
  await poem.idles();

  await page.reload();
  await chat.shows();
  await chat.button('Approve').click();
  (await model.next()).finish('Refunded.');
  await chat.shows('Refunded.');
  await page.reload();
  await chat.shows('Refunded.');
  await chat.idles();
  expect(JSON.parse(readFileSync(ledger, 'utf8'))).toMatchObject({ orderId: '1001', amountCents: 4999 });
  expect([...origins]).toEqual([first.url]);
});

test("the guide's code is the example's", () => {
  const [, code] = /```ts\n(.*?)```/s.exec(guide);
  expect(readFileSync('examples/copilotkit/page/main.ts', 'utf8')).toContain(code);
});
