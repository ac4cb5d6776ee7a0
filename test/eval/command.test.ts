import { expect, test } from 'vitest';
import { expectMistake, project } from '../cli/refold.ts';

/** Its model calls the tool that the user names, and repeats the result. `log` has all that really happened. */
const shop = (greeting) => `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { agent, app, evaluator, flow, scorers, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';

const log = (line) => appendFileSync('log', line + '\\n');
const input = z.object({ note: z.string() });
const tools = {
  look: tool({ input, readOnly: true, run: ({ note }) => (log('look ' + note), 'seen') }),
  pay: tool({ input, run: ({ note }) => (log('pay ' + note), 'paid') }),
  wire: tool({ input, approval: true, approverScope: 'boss', run: () => log('wire') }),
  slow: tool({ input, readOnly: true, async run(_input, { signal }) {
    log('slow');
    while (!existsSync('gate')) await sleep(10, undefined, { signal });
    return 'seen';
  } }),
};
const model = scriptedModel(({ messages, userText, toolResults: [result] }) => {
  const [name, note = ''] = userText.split(' ');
  const usage = { inputTokens: 100, outputTokens: 10 };
  if (messages.at(-1).role === 'tool') return { text: result.failed ? 'refused' : result.text, usage };
  if (name === 'ask') return { toolCalls: [{ name: 'request_input', input: { prompt: 'Which?' } }], usage };
  if (name in tools) return { toolCalls: [{ name: 'shop.' + name, input: { note } }], usage };
  return { text: '${greeting} ' + messages.length, usage };
});
export default app({
  agents: [agent({ name: 'clerk', model, requestInput: true, services: [service({ name: 'shop', tools })] })],
  flows: [flow({ name: 'sum', input: z.object({ n: z.number() }), steps: (steps) => steps.step('next', { readOnly: true, run: ({ n }) => n + 1 }) })],
  prices: { 'refold/*': { input: 1, output: 10 } },
  on: { runEnded: () => log('hook'), approvalRequested: () => log('hook') },
  evaluators: [
    evaluator({ name: 'correct', score: scorers.exact() }),
    evaluator({ name: 'warm', agents: ['clerk'], score({ output, input, messages }) {
      appendFileSync('scored', JSON.stringify(input) + '\\n');
      if (input === 'look <boom>') throw new Error('Bad & \\u0000\\u001b[2J "worse"');
      return { score: !String(output).startsWith('Go'), reason: 'Of ' + messages.length };
    } }),
  ],
});`;

function desk(files = {}) {
  const folder = project({ 'app.ts': shop('Hello'), 'curt.ts': shop('Go'), ...files });
  async function report(...args) {
    const { code, stdout, stderr } = await folder.refold(['eval', ...args, '--json']);
    expect(stdout, stderr).not.toBe('');
    return { code, stderr, ...JSON.parse(stdout) };
  }
  return { ...folder, report };
}

const scoresIn = ({ cases }, name) => cases.map(({ candidate }) => candidate.scores[name]?.score);

test('in CI no side effect happens, a scorer that throws fails alone, and a threshold sets the exit code', async () => {
  const rows = ['pay 1;refused', 'wire 2;refused', 'look <boom>;seen', 'ask;never', '"{""n"": 1}";2;sum'];
  const { report, lines } = desk({ 'cases.csv': `\uFEFFInput;Expected;Agent\r\n${rows.join('\r\n')}\r\n` });
  const args = ['app.ts', '--dataset', 'cases.csv', '--agent', 'clerk', '--threshold', '0.8'];
  const first = await report(...args, '--junit', 'out.xml');
  expect(lines('log')).toEqual(['look <boom>']);
  expect(scoresIn(first, 'correct')).toEqual([1, 1, 1, 0, 1]);
  expect(scoresIn(first, 'warm')).toEqual([1, 1, null, 1, undefined]);
  expect(first.cases.flatMap(({ candidate }) => candidate.withheld)).toEqual(['shop.pay', 'shop.wire']);
  expect(first.cases[3].candidate.scores.correct.reason).toContain('nobody answers in an eval');
  expect(first).toMatchObject({
    code: 1,
    evaluators: [{ baseline: null, change: null }, { candidate: { scored: 3, failed: 1, score: { mean: 1 } } }],
    checks: [
      { evaluator: 'correct', value: 0.8, passed: true },
      { evaluator: 'warm', value: 0.75, passed: false },
    ],
    totals: { candidate: { runs: 5, unsuccessful: 1, tokens: 770, cost_usd: 0.0014, scoring_cost_usd: 0 } },
  });
  expect(lines('out.xml')[1]).toContain('tests="11" failures="2" errors="1"');
  expect(lines('out.xml').join()).toContain('Bad &#38; \uFFFD\uFFFD[2J &#34;worse&#34;"/>');

  const second = await report(...args, '--threshold', 'warm=0.7', '--allow', 'shop.pay');
  expect(lines('log').toSorted()).toEqual(['look <boom>', 'look <boom>', 'pay 1']);
  expect(second.checks.map(({ passed }) => passed)).toEqual([false, true]);
});

test("a recorded run's candidate sees its history and its tools' results, and changes nothing", async () => {
  const { refold, report, lines, write } = desk();
  const say = async (text) =>
    JSON.parse((await refold(['run', 'app.ts', 'clerk', text, '--thread', 't', '--json'])).stdout).id;
  const [paid, greeted] = [await say('pay 1'), await say('Hi')];
  const before = lines('log');
  expect(before).toContain('pay 1');

  const compared = await report('curt.ts', '--thread', 't', '--max-drop', 'warm=0.4');
  expect(compared).toMatchObject({
    code: 1,
    cases: [
      { baseline: { run_id: greeted }, candidate: { scores: { warm: { score: 0, reason: 'Of 5' } } } },
      { baseline: { run_id: paid }, candidate: { scores: { warm: { score: 1, reason: 'Of 1' } } } },
    ],
    evaluators: [{ candidate: { skipped: 2 } }, { change: { mean: -0.5, pairs: 2, better: 0, worse: 1 } }],
  });
  write('cases.jsonl', `{"run_id": "${paid}", "expected": "paid"}\n{"run_id": "${greeted}", "expected": "Go 5"}`);
  const labelled = await report('curt.ts', '--dataset', 'cases.jsonl', '--evaluator', 'correct', '--max-drop', '0');
  expect(labelled).toMatchObject({
    code: 0,
    evaluators: [{ baseline: { score: { mean: 0.5 } }, change: { mean: 0.5 } }],
  });
  expect(lines('log')).toEqual(before);
  expect(await refold(['replay', 'app.ts', paid, greeted])).toMatchObject({ code: 0 });
  const { stdout } = await refold(['sql', 'select message_count from threads', '--json']);
  expect(JSON.parse(stdout)).toEqual([{ message_count: 6 }]);
});

test('another version of the app is the baseline', async () => {
  const { refold } = desk({ 'cases.csv': `input\n${'Hi\n'.repeat(12)}` });
  const args = ['--dataset', 'cases.csv', '--agent', 'clerk', '--baseline', 'app.ts', '--evaluator', 'warm'];
  const { code, stdout, stderr } = await refold(['eval', 'curt.ts', ...args, '--concurrency', '12']);
  expect(stderr).toMatch(/^(Evaluating: \d+%, \d+ of 12 cases\n)+$/);
  expect(stdout).toMatch(
    /^warm +12 +1.00 \(0.71 to 1.00\) +0.00 \(0.00 to 0.29\) +-1.00 \(-1.00 to -0.59\) +worse: 0 up, 12 down$/m,
  );
  expect(stdout).toMatch(/^row 2, warm: 1.00 fell to 0.00 in run eval-\w+\. Of 1$/m);
  expect([code, stdout.trim().split('\n').at(-1)]).toEqual([0, '2 more are in --json and --junit.']);
});

test.each(['SIGINT', 'SIGKILL'])(
  'after %s it goes on where it stopped, and once finished it begins anew',
  async (signal) => {
    const cases = 'input,expected\nlook 1,seen\nslow,seen\nlook 3,seen';
    const { launch, report, lines, write } = desk({
      'cases.csv': cases,
      '.env': 'WORKER_LEASE_SECONDS=1\nSERVER_SHUTDOWN_TIMEOUT_SECONDS=0.1',
    });
    const args = ['app.ts', '--dataset', 'cases.csv', '--agent', 'clerk', '--concurrency', '1'];
    const interrupted = launch(['eval', ...args]);
    await expect.poll(() => lines('log')).toEqual(['look 1', 'slow']);
    expect(await interrupted.kill(signal)).toMatchObject({ code: signal === 'SIGINT' ? 130 : null, stdout: '' });

    write('gate', '');
    const resumed = await report(...args, '--threshold', '1');
    expect(resumed).toMatchObject({ code: 0, stderr: expect.stringContaining('Going on with eval') });
    expect(lines('log').filter((line) => line !== 'slow')).toEqual(['look 1', 'look 3']);
    expect(lines('scored')).toEqual(['"look 1"', '"slow"', '"look 3"']);
    if (signal === 'SIGKILL') return;
    expect((await report(...args)).eval_id).toBe(resumed.eval_id.replace(/1$/, '2'));
    expect(lines('scored')).toHaveLength(6);
  },
);

test('a mistake is named before anything runs', async () => {
  const { refold, has } = desk({ 'ok.csv': 'input,agent\nlook,clerk', 'bad.csv': 'input,agent\nlook,clerk\nlook,sum' });
  const mistakes = [
    [[], 'Say what to evaluate'],
    [['--dataset', 'bad.csv'], 'bad.csv: row 3: input'],
    [['--dataset', 'ok.csv', '--threshold', '80'], 'must be from 0 to 1'],
    [['--dataset', 'ok.csv', '--max-drop', '0'], 'needs a baseline'],
    [['--dataset', 'ok.csv', '--model', 'nobody/x'], 'nobody'],
    [['--dataset', 'ok.csv', '--junit', 'absent/out.xml'], 'a folder that exists'],
  ];
  const ends = await Promise.all(mistakes.map(([args]) => refold(['eval', 'app.ts', ...args])));
  for (const [at, end] of ends.entries()) expectMistake(end, mistakes[at][1]);
  expect(has('log')).toBe(false);
});
