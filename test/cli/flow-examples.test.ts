import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { project } from './refold.ts';

test('the research example, killed with two of three branches done, finishes and repeats only the third', async () => {
  const { listening, lines } = project();
  const dev = (FORUMS_DELAY_MS) =>
    listening(['dev', resolve('examples/research/app.ts')], { FORUMS_DELAY_MS, WORKER_LEASE_SECONDS: '1' });
  const searches = () => lines('.refold/example-searches.log').sort();
  const statuses = async ({ api }) => {
    const { data } = (await api('GET', '/api/runs/r/steps')).body;
    return Object.fromEntries(data.map(({ step_key, status }) => [step_key, status]));
  };

  const first = await dev('3600000');
  await first.api('POST', '/api/runs', { body: { agent_code: 'research', run_id: 'r', input: 'Do heat pumps work?' } });
  await expect.poll(() => statuses(first)).toMatchObject({ papers: 'success', news: 'success', forums: 'running' });
  await expect.poll(searches).toEqual(['forums', 'news', 'papers']);
  await first.kill('SIGKILL');

  const { api } = await dev('0');
  const run = async () => (await api('GET', '/api/runs/r')).body.data;
  await expect.poll(run).toMatchObject({ status: 'waiting_input' });
  const resume = [{ interruptId: (await run()).interrupts[0].id, status: 'resolved', payload: { approved: true } }];
  await api('POST', '/api/runs/r/resume', { body: { resume } });
  const answer = expect.stringMatching(/\(papers\).*\(news\).*\(forums\)/);
  await expect.poll(run).toMatchObject({ status: 'success', output: { answer, findings: 3 } });
  expect(searches()).toEqual(['forums', 'forums', 'news', 'papers']);
});

test("the manual's event reaches the triage example once, though it is sent again after a kill -9", async () => {
  const page = readFileSync('docs/examples.md', 'utf8');
  const [, app, path, key, body] = /dev (examples\/triage\S+).*?8080(\S+).*?Key: (.*?)'.*?-d '(.*?)'/s.exec(page);
  const { listening, lines } = project();
  const publish = ({ api }) => api('POST', path, { body, headers: { 'idempotency-key': key } });

  const first = await listening(['dev', resolve(app)]);
  const [{ run_id }] = (await publish(first)).body.data.runs;
  await expect.poll(async () => (await first.api('GET', `/api/runs/${run_id}`)).body.data.status).toBe('success');
  await first.kill('SIGKILL');
  const again = await publish(await listening(['dev', resolve(app)]));
  expect(again).toMatchObject({ status: 200, body: { data: { runs: [{ run_id, status: 'success' }] } } });
  expect(lines('.refold/example-helpdesk.jsonl')).toHaveLength(2);
});

test("the manual's question to the research example, and its answer, give a report in the terminal", async () => {
  const [, question, answer] = /Ask it `(.*?)`, and answer `(.*?)`/.exec(readFileSync('docs/examples.md', 'utf8'));
  const options = { env: { FORUMS_DELAY_MS: '0' }, input: `${question}\n${answer}\n` };
  const { code, stdout } = await project().refold(['chat', resolve('examples/research/app.ts')], options);
  expect(stdout).toMatch(/Is this draft fit to send\?.*"findings": ?3/s);
  expect(code).toBe(0);
});

test("the manual's review is decided by two agents, one of them in a second process", async () => {
  const commands = /EVENT_STORE_URL=(\S+) node \S+ dev (\S+)\nnode \S+ run (\S+) (\S+) '(.*?)'/;
  const [, EVENT_STORE_URL, second, first, flow, change] = commands.exec(readFileSync('docs/examples.md', 'utf8'));
  const { listening, refold } = project();
  const security = await listening(['dev', resolve(second)], { EVENT_STORE_URL });
  const env = { SECURITY_URL: security.url, TESTS_DELAY_MS: '3600000' };
  const { code, stdout, stderr } = await refold(['run', resolve(first), flow, change], { env });
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringMatching(/^refold: Started run \S+\n$/) });
  const verdicts = [
    { reviewer: 'style', approved: true },
    { reviewer: 'security', approved: false },
  ];
  expect(JSON.parse(stdout)).toMatchObject({ approved: false, verdicts });
});
