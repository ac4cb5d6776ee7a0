import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { expectMistake, project } from './refold.ts';

const page = readFileSync('docs/flow-definitions.md', 'utf8');
const block = (language) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(page)[1];
const manual = () => project({ 'refund.yaml': block('yaml'), 'app.ts': block('ts') });

test("the manual's commands print what it says, and only a run makes a store", async () => {
  const { refold, has } = manual();
  const commands = [...block('sh').matchAll(/npx refold (.*?) +# (.*)/g)];
  expect(commands).toHaveLength(3);
  for (const [, command, printed] of commands) {
    const { code, stdout } = await refold(command.replaceAll("'", '').split(' '));
    expect(stdout.split('\n')).toContain(printed);
    expect([code, has('.refold')]).toEqual([0, command.startsWith('run')]);
  }
});

test('check gives each problem a line, and as JSON too', async () => {
  const { refold, write } = manual();
  write('refund.yaml', block('yaml').replace('tool_name: find', 'tool_name: fnd').replace('> 100', '= 100'));
  write('app.ts', block('ts').replace('input, graph', "on: { every: '5 minutes' }, graph"));
  const { code, stdout, stderr } = await refold(['check', 'app.ts', '--json']);
  const problems = [
    'Flow refund: node order: config.tool_name: "shop" has no tool "fnd". Did you mean "find"?',
    'Flow refund: node order: edges.0.when: The expression does not parse at character 19: Unexpected character: =. Compare with == or !=.',
    "Flow refund: on.every: must be whole numbers with units (ms, s, m, h or d), such as '15m' or '1h30m'.",
  ];
  expect(JSON.parse(stdout)).toMatchObject({ ok: false, problems });
  expect({ code, stderr }).toEqual({ code: 1, stderr: problems.map((each) => `refold: ${each}\n`).join('') });
});

test('check needs no key and keeps what the app logs apart, and graph names the flows that there are', async () => {
  const { refold } = project({
    'app.ts': `console.log('noise');
      export default { flows: [{ name: 'a', prompt: 'Hi', on: { every: '1m' } }, { name: 'b', prompt: 'Ho' }] };`,
    'quiet.ts': `export default { flows: [{ name: 'a', prompt: 'Hi' }, { name: 'b', prompt: 'Ho' }] };`,
  });
  expect(await refold(['check', 'app.ts'])).toEqual({
    code: 0,
    stdout: 'flow a, every 60 s\nflow b\nNo mistakes found.\n',
    stderr: expect.stringMatching(/^noise\nrefold: It would not start.*Flow a: node a: No model provider/),
  });
  expectMistake(await refold(['graph', 'quiet.ts', 'c']), 'There is no flow "c". Name one of: a, b.');
});

test("dev follows a flow's file, through a broken edit", async () => {
  const { listening, write } = manual();
  const { api, prints } = await listening(['dev', 'app.ts']);
  write('refund.yaml', `${block('yaml')}\toops: 1\n`);
  await prints('refund.yaml: line');
  write('refund.yaml', block('yaml').replace('refunded:', 'returned:'));
  await prints('Reloaded.');
  await api('POST', '/api/runs', { body: { agent_code: 'refund', run_id: 'r', input: { id: '1001' } } });
  await expect.poll(async () => (await api('GET', '/api/runs/r')).body.data.output).toEqual({ returned: 40 });
});
