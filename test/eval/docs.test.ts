import { readFileSync } from 'node:fs';
import { LLMock } from '@copilotkit/aimock';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../cli/refold.ts';

const page = readFileSync('docs/eval.md', 'utf8');
const block = (language) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(page)[1];

const commands = [...page.matchAll(/^npx refold (.*?) +#/gm)].map(([, line]) =>
  line.match(/'.*?'|\S+/g).map((word) => word.replaceAll("'", '')),
);

/** Told to answer in one word, its agent is curt. */
async function provider() {
  const mock = new LLMock({ host: '127.0.0.1', port: 0, strict: true });
  const usage = { prompt_tokens: 200, completion_tokens: 20, total_tokens: 220 };
  mock.on({ predicate: () => true }, ({ messages }) => {
    const [system, asked] = messages.map(({ content }) => content);
    const says = (content) => ({ content, usage });
    if (system.includes('You grade')) {
      const isCurt = !JSON.parse(asked).answer.includes(' ');
      return says(JSON.stringify(isCurt ? { reason: 'One word is curt.', score: 0.3 } : { score: 0.9 }));
    }
    const name = { Where: 'orders_lookup', Refund: 'orders_refund' }[asked.split(' ')[0]];
    if (name && messages.length === 2) return { toolCalls: [{ name, arguments: '{"id":"1001"}' }], usage };
    const word = name ? 'Shipped.' : 'Nine.';
    return says(system.includes('one word') ? word : `Thank you for asking. ${word}`);
  });
  await mock.start();
  onTestFinished(() => mock.stop());
  return { OPENAI_API_KEY: 'test', OPENAI_BASE_URL: `${mock.url}/v1` };
}

const steady = (report) => report.replace(/(Eval |eval-)[\da-f-]+/g, '$1').replace(/[\d.]+ s$/gm, '');

test('the commands in docs/eval.md do what it says', async () => {
  const env = await provider();
  const { refold, listening, lines } = project({ 'app.ts': block('ts'), 'cases.csv': block('csv') });
  const [instructions, inCi, otherModel, scoreOnly] = commands;
  const [first, server] = await Promise.all([refold(instructions, { env }), listening(['dev', 'app.ts'], env)]);
  expect(steady(first.stdout)).toBe(steady(block('text')));

  const started = await server.api('POST', '/api/runs', { body: { agent_code: 'support', input: 'When?' } });
  const { run_id } = started.body.data;
  await expect.poll(async () => (await server.api('GET', `/api/runs/${run_id}`)).body.data.status).toBe('success');
  const [, path, body] = /8080(\S+).*?-d '(.*?)'/s.exec(page);
  await server.api('POST', path.replace('$RUN_ID', run_id), { body });

  const done = await Promise.all([inCi, otherModel, scoreOnly].map((args) => refold([...args, '--json'], { env })));
  const reports = done.map(({ stdout }) => JSON.parse(stdout));
  expect(done.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(lines('eval.xml')[1]).toContain('tests="16" failures="0" errors="0"');
  expect(reports[1].cases).toMatchObject([{ baseline: { run_id }, candidate: { status: 'success' } }]);
  expect(reports[2].cases).toMatchObject([{ baseline: null, candidate: { run_id } }]);
  const { stdout } = await refold(['sql', block('sql'), '--json']);
  expect(JSON.parse(stdout)).toContainEqual({ evaluator_code: 'feedback', scores: 1, mean: 0 });
});
