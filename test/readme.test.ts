import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { LLMock } from '@copilotkit/aimock';
import { expect, onTestFinished, test } from 'vitest';
import { CHART, drawChart } from '../bench/chart.mjs';
import { ISOLATED, scratchFolder } from './harness/server.ts';

test("the README's first agent refunds a small amount at once, and asks before a large one", async () => {
  const [, source] = /```ts\n([\s\S]*?)```/.exec(readFileSync('README.md', 'utf8'));
  expect(source.trim().split('\n').length).toBeLessThanOrEqual(20);
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'app.ts'), source);

  const mock = new LLMock({ host: '127.0.0.1', port: 0, strict: true });
  const refund = (amount) => ({ toolCalls: [{ id: 'c1', name: 'orders_refund', arguments: { id: '7', amount } }] });
  mock.on({ toolCallId: 'c1' }, { content: 'Refunded.' });
  mock.on({ userMessage: 'small' }, refund(5)).on({ userMessage: 'large' }, refund(500));
  await mock.start();
  onTestFinished(() => mock.stop());

  const env = { ...process.env, ...ISOLATED, OPENAI_API_KEY: 'test', OPENAI_BASE_URL: `${mock.url}/v1` };
  const run = (input) =>
    promisify(execFile)(process.execPath, [resolve('dist/src/cli/main.js'), 'run', 'app.ts', input, '--json'], {
      cwd,
      env,
    })
      .catch((failure) => failure)
      .then(({ stdout }) => JSON.parse(stdout));
  expect(await run('small')).toMatchObject({ status: 'success', output: 'Refunded.' });
  expect(await run('large')).toMatchObject({ status: 'waiting_input', interrupts: [{ input: { amount: 500 } }] });
});

const MANUAL = readdirSync('docs')
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const proseOf = (page) => readFileSync(page, 'utf8').replace(/```.*?```/gs, '');

const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)/g)].map(([, path, anchor]) => ({
    page,
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));

test('every link in the manual leads to a file and its heading, and the README links every page', () => {
  const links = ['README.md', 'ARCHITECTURE.md', ...MANUAL].flatMap(linksOf);
  expect(links.filter(({ anchor }) => anchor).length).toBeGreaterThan(10);
  expect(
    links.filter(({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor))),
  ).toEqual([]);
  expect(MANUAL.filter((page) => !linksOf('README.md').some(({ file }) => file === page))).toEqual([]);
});

test('the chart shows the figures of its page; if not, run node bench/chart.mjs', () => {
  expect(drawChart()).toBe(readFileSync(CHART, 'utf8'));
});
