import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { EXAMPLE, expectMistake, project } from '../cli/refold.ts';

const exampleFile = (name) => readFileSync(join(dirname(EXAMPLE), name), 'utf8');
const EXAMPLE_FILES = Object.fromEntries(readdirSync(dirname(EXAMPLE)).map((name) => [name, exampleFile(name)]));

test("one changed line of the example's instructions fails its replay, and a fork pays no second refund", async () => {
  const { refold, write, ledger, lines } = project(EXAMPLE_FILES);
  await refold(['chat', 'app.ts'], { input: 'Please refund order 1001\nyes\n' });
  const [{ run_id }] = JSON.parse((await refold(['runs', '--json'])).stdout);
  const before = (await refold(['export'])).stdout;
  const [all, exported, unknown, none] = await Promise.all([
    refold(['replay', 'app.ts']),
    refold(['export', '--run', run_id, 'runs/refund.json']),
    refold(['replay', 'app.ts', run_id, 'nope']),
    refold(['replay', 'app.ts', '--agent', 'suport']),
  ]);
  expect(all).toEqual({ code: 0, stdout: 'Replayed 1 run: all match.\n', stderr: '' });
  expect(exported.code).toBe(0);
  expect(JSON.parse(lines('runs/refund.json').join('')).run_id).toBe(run_id);
  expectMistake(unknown, 'There is no run "nope"');
  expectMistake(none, 'No run was found');

  write('app.ts', EXAMPLE_FILES['app.ts'].replace('Refund what is left of', 'Refund half of'));
  const [changed, json] = await Promise.all([
    refold(['replay', 'app.ts', run_id]),
    refold(['replay', 'app.ts', '--json']),
  ]);
  expect(changed.code).toBe(1);
  expect(changed.stdout).toContain(`Run ${run_id} differs at step support/turn-1\n  the instructions:`);
  expect(changed.stdout.match(/^ +[-+] .{22}/gm).map((line) => line.trim())).toEqual([
    '- Refund what is left of',
    '+ Refund half of the ord',
  ]);
  expect(JSON.parse(json.stdout)).toMatchObject({ run_id, matches: false, difference: { step: 'support/turn-1' } });
  const eventsOf = (text) => text.split('\n').slice(1, -2);
  expect(eventsOf((await refold(['export'])).stdout)).toEqual(eventsOf(before));

  const [forked, lost] = await Promise.all([
    refold(['fork', 'app.ts', run_id, '--step', 'support/turn-3', '--current-code']),
    refold(['fork', 'app.ts', run_id, '--step', 'turn-3']),
  ]);
  expect(forked).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('refunded'),
    stderr: expect.stringMatching(/^refold: The fork is run \S+\n.*4 steps from the record/),
  });
  expectMistake(lost, 'support/turn-1, support/call-1');
  expect(ledger()).toHaveLength(1);
});

const NIGHTLY = `
import { appendFileSync, existsSync } from 'node:fs';
import { app, flow } from 'refold';
const note = (name) => () => {
  if (name === 'send' && !existsSync('fixed')) throw new Error('down');
  appendFileSync('effects', name + '\\n');
};
export default app({ flows: [flow({ name: 'nightly', steps: (start) => start.step('pay', note('pay')).step('send', note('send')) })] });
`;

test('retry finishes the failed runs that match, each once, and a dry run starts nothing', async () => {
  const { refold, write, lines } = project({ 'app.ts': NIGHTLY });
  for (const input of ['one', 'two']) await refold(['run', 'app.ts', input]);
  const retry = (...more) => refold(['retry', 'app.ts', '--since', '1h', ...more]);
  const dry = await retry('--dry-run', '--json');
  expect(JSON.parse(dry.stdout)).toMatchObject(Array(2).fill({ run_id: null, status: 'would_retry', kept: 1 }));
  expect(await retry()).toMatchObject({ code: 1, stdout: expect.stringMatching(/(failed +1 +send: down[\s\S]*){2}/) });
  write('fixed', '');
  expect((await retry()).code).toBe(0);
  expect(await retry()).toMatchObject({
    stdout: 'No run to retry.\n',
    stderr: expect.stringContaining('--status success'),
  });
  expect(lines('effects')).toEqual(['pay', 'pay', 'send', 'send']);
  expect((await refold(['replay', 'app.ts'])).stdout).toBe('Replayed 6 runs: all match.\n');
});

const BRANCHING = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';
import { app, flow } from 'refold';
let asked = 0;
async function approval(n) {
  if (!isMainThread) appendFileSync('helped', '');
  // The first thread dawdles until another has done some of the work.
  else if (process.env.TODAY && ++asked > 200 && !existsSync('helped')) await sleep(100);
  return Boolean(process.env.TODAY) && n.n % 100 === 0;
}
export default app({ flows: [flow({ name: 'a', steps: (start) => start.step('pay', { approval, run: () => 'paid' }) })] });
`;

test('many runs are shared among threads, and told in the order of the list', async () => {
  const { refold, listening, has } = project({ 'app.ts': BRANCHING });
  const server = await listening(['dev', 'app.ts']);
  const start = (n) => server.api('POST', '/api/runs', { body: { agent_code: 'a', run_id: `r${n}`, input: { n } } });
  for (let n = 0; n < 600; n += 100) await Promise.all(Array.from({ length: 100 }, (_, more) => start(n + more)));
  await expect.poll(async () => (await server.api('GET', '/api/runs/r599')).body.data.status).toBe('success');
  await server.kill('SIGTERM');
  const ids = Array.from({ length: 600 }, (_, n) => `r${n}`);
  const { stdout } = await refold(['replay', 'app.ts', ...ids, '--jobs', '2', '--json'], { env: { TODAY: '1' } });
  const told = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(told.map(({ run_id }) => run_id)).toEqual(ids);
  expect(told.filter(({ matches }) => !matches).map(({ run_id }) => run_id)).toEqual([
    'r0',
    'r100',
    'r200',
    'r300',
    'r400',
    'r500',
  ]);
  expect(has('helped')).toBe(true);
});
