import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import { build } from 'rolldown';
import { expect, onTestFinished, test } from 'vitest';
import { project } from './cli/refold.ts';
import { lacksBrowser, useBrowser } from './harness/browser.ts';
import { ISOLATED, scratchFolder } from './harness/server.ts';

const [, mounting, batch, failure] = readFileSync('docs/recipes.md', 'utf8').split('\n## ');
const newPage = useBrowser();

const filesOf = (recipe) =>
  Object.fromEntries(
    [...recipe.matchAll(/^```\w+\n((?:\/\/|<!--) (\S+).*?)^```/gms)].map(([, text, name]) => [name, text]),
  );

/** Each command of a recipe, as a function of the run's id that gives its arguments. */
const commandsOf = (recipe) =>
  [...recipe.matchAll(/^npx refold ([^#\n]*)/gm)].map(
    ([, line]) =>
      (id = '') =>
        [...line.replace('RUN_ID', id).matchAll(/(["'])(.*?)\1|\S+/g)].map(([word, , quoted]) => quoted ?? word),
  );

const HOST = `
const express = require('express');
const server = express().use(require('express-session')({ secret: 'test', resave: false, saveUninitialized: false }));
server.get('/login', (req, res) => { req.session.user = { id: 7 }; res.redirect('/chat.html'); });
import('./assistant.mjs').then(async ({ startAssistant }) => {
  server.use('/assistant', (await startAssistant()).router).use(express.static('public'));
  const listener = server.listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + listener.address().port));
});`;

test.skipIf(lacksBrowser)('the page in a CommonJS express app refunds after a login and an approval', async () => {
  const cwd = scratchFolder();
  const placed = (name) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    return join(cwd, name);
  };
  for (const [name, text] of Object.entries({ ...filesOf(mounting), 'host.cjs': HOST }))
    writeFileSync(placed(name), text);
  symlinkSync(resolve('.'), placed('node_modules/refold'));
  for (const name of ['zod', 'express', 'express-session', '@ag-ui'])
    symlinkSync(resolve('node_modules', name), placed(`node_modules/${name}`));
  await build({ cwd, input: 'chat.js', output: { file: 'public/chat.js' } });

  const mock = new LLMock({ host: '127.0.0.1', port: 0, strict: true });
  mock.on({ toolCallId: 'c1' }, { content: 'It is done.' });
  mock.on(
    { userMessage: 'Refund' },
    { toolCalls: [{ id: 'c1', name: 'orders_refund', arguments: { id: 'A1', amount: 250 } }] },
  );
  await mock.start();
  onTestFinished(() => mock.stop());
  const env = { ...process.env, ...ISOLATED, OPENAI_API_KEY: 'test', OPENAI_BASE_URL: `${mock.url}/v1` };
  const host = spawn(process.execPath, ['host.cjs'], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(host, 'close');
  onTestFinished(() => host.kill('SIGKILL') && exited);
  const origin = String(await once(host.stdout, 'data')).trim();

  const page = await newPage();
  const questions = [];
  page.on('dialog', (dialog) => questions.push(dialog.message()) && dialog.accept());
  await page.goto(`${origin}/login`);
  await page.fill('input', 'Refund order A1.');
  await page.press('input', 'Enter');
  await expect.poll(() => page.textContent('pre')).toBe('It is done.\n');
  expect(await page.inputValue('input')).toBe('');
  expect(questions).toEqual(['orders.refund {"id":"A1","amount":250}?']);
  expect(JSON.stringify(mock.getLastRequest().body)).toContain('Refunded 250 of order A1 to customer 7.');
  expect((await fetch(`${origin}/assistant/api/runs`)).status).toBe(401);
});

const CRM = `
import { appendFileSync, existsSync } from 'node:fs';
import { McpServer } from '${import.meta.resolve('@modelcontextprotocol/sdk/server/mcp.js')}';
import { StdioServerTransport } from '${import.meta.resolve('@modelcontextprotocol/sdk/server/stdio.js')}';
import { z } from '${import.meta.resolve('zod')}';
const server = new McpServer({ name: 'crm', version: '1' });
server.registerTool('lookup', { inputSchema: { id: z.number() } }, ({ id }) => {
  if (existsSync('fixed')) appendFileSync('again', 'lookup ' + id + '\\n');
  else if (id === 4) throw new Error('locked');
  return { content: [{ type: 'text', text: 'customer ' + id }] };
});
await server.connect(new StdioServerTransport());`;

const SCORER = `
import { appendFileSync, existsSync } from 'node:fs';
import { scriptedModel } from 'refold/testing';
const model = scriptedModel(({ userText }) => {
  if (existsSync('fixed')) appendFileSync('again', userText + '\\n');
  else if (userText.endsWith('6')) throw new Error('no luck');
  return 'Good.';
});
export default { agents: [{ name: 'scorer', model }] };`;

test("the nightly batch's commands list its failed items, and do only those again", async () => {
  const { refold, listening, write, lines } = project({
    ...filesOf(batch),
    'crm.mjs': CRM,
    'scorer.ts': SCORER,
    'ids.json': '[0, 1, 2, 3, 4, 5, 6, 7]',
  });
  const { url } = await listening(['dev', 'scorer.ts'], { EVENT_STORE_URL: 'sqlite:scorer.db' });
  const env = { SCORER_URL: `${url}/a2a/agents/scorer` };
  const [run, show, sql, retry] = commandsOf(batch);

  const { id, output } = JSON.parse((await refold([...run(), '--json'], { env })).stdout);
  expect(output).toBe('6 done, 2 failed');
  const shown = (await refold(show(id))).stdout;
  expect(shown).toMatch(/^Usage +no tokens, cost \$0\.00$/m);
  expect([...shown.matchAll(/^→ scorer +customers\/(\d)/gm)].map(([, item]) => item).sort()).toEqual([...'0126']);
  expect((await refold(sql(id))).stdout).toMatch(/customers\/4 .*locked.*\ncustomers\/6 .*no luck.*\n\(2 rows\)/);

  write('fixed', '');
  expect((await refold(retry(), { env })).code).toBe(0);
  expect(lines('again').sort()).toEqual(['Score customer 4', 'Score customer 6', 'lookup 4']);
});

const support = (instructions) => `
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';
const model = scriptedModel(({ system, userText }) => ({
  text: system.includes('digits') || userText === 'Seven?' ? '7' : 'seven',
  usage: { inputTokens: userText.length, outputTokens: 1 },
}));
export default {
  agents: [{ name: 'support', instructions: '${instructions}', model, output: z.number() }],
  prices: { 'refold/scripted': { input: 1, output: 1 } },
  ${/`(evaluators: .*)`/.exec(failure)[1]}
};`;

const A_DAY_AGO = `
const Real = Date;
const now = () => Real.now() - 24 * 60 * 60 * 1000;
globalThis.Date = class extends Real {
  static now = now;
  constructor(...given) { super(...(given.length > 0 ? given : [now()])); }
};`;

test("the commands find yesterday's costliest failure, and show that new instructions mend it", async () => {
  const { refold, write } = project({ 'app.ts': support('Count.'), 'yesterday.cjs': A_DAY_AGO });
  const [sql, show, replay, replayEdited, evalOne, evalAll] = commandsOf(failure);
  const env = { NODE_OPTIONS: '--require ./yesterday.cjs' };
  const { id } = JSON.parse((await refold(['run', 'app.ts', 'How many?', '--json'], { env })).stdout);
  await refold(['run', 'app.ts', 'And how many are there today, in all?']);
  await refold(['run', 'app.ts', 'Seven?']);

  // Should midnight pass meanwhile, the query still asks about the day before that of the run.
  const [, createdAt] = /^Created +(\S+)/m.exec((await refold(show(id))).stdout);
  const asked = sql().map((word) => word.replace("'now'", `'${createdAt}', '+1 day'`));
  expect(JSON.parse((await refold([...asked, '--json'])).stdout)).toMatchObject([{ run_id: id }]);
  expect((await refold(replay())).stdout).toBe('Replayed 3 runs: all match.\n');

  write('app.ts', support('Count in digits.'));
  expect(await refold(replayEdited())).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('+ Count in digits.'),
  });
  expect(await refold(evalOne(id))).toMatchObject({ code: 0, stdout: expect.stringContaining('1 up, 0 down') });
  expect(await refold(evalAll())).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/of 1 case.*no case changed/s),
  });
});
