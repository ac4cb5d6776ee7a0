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
    refold(['export', '--run', run_id, 'refund.json']),
    refold(['replay', 'app.ts', run_id, 'nope']),
    refold(['replay', 'app.ts', '--agent', 'suport']),
  ]);
  expect(all).toEqual({ code: 0, stdout: 'Replayed 1 run: all match.\n', stderr: '' });
  expect(exported.code).toBe(0);
  expect(JSON.parse(lines('refund.json').join('')).run_id).toBe(run_id);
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
    stderr: expect.stringContaining('4 steps from the record'),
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
  expect((await retry()).stdout).toBe('No run to retry.\n');
  expect(lines('effects')).toEqual(['pay', 'pay', 'send', 'send']);
  expect((await refold(['replay', 'app.ts'])).stdout).toBe('Replayed 6 runs: all match.\n');
});
