import { agent, service, tool } from 'refold';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { exported, imported, sqliteUrl, storeAt } from '../backup/logs.ts';
import { expectMistake, project, WORKSHOP } from '../cli/refold.ts';
import { lacks, scratchDatabase } from '../harness/databases.ts';
import { refusal } from '../rest/shop.ts';
import { eventsIn } from '../rest/sse.ts';
import { answer, ask, call, chain, openStudio, says } from './studio.ts';

const A = '/api/agents/writer';
const asksThenSays = (text) => chain(ask('ok'), call('say', 'note', { text }));

test.for(['sqlite', 'postgres', 'mysql'])('a second server sees each change at once (%s)', async (kind, { skip }) => {
  skip(kind !== 'sqlite' && lacks(kind));
  const setting = kind === 'mysql' ? 'READ_MODEL_URL' : 'EVENT_STORE_URL';
  const first = await openStudio({ env: kind === 'sqlite' ? {} : { [setting]: await scratchDatabase(kind) } });
  const [here, there] = [await first.as('ada'), await (await openStudio({ env: first.env })).as('ada')];
  expect(await there.post('/api/runs', { agent_code: 'writer' })).toMatchObject(refusal(404, 'AGENT_NOT_FOUND'));
  await here.publish('writer', says('one'));
  expect(await there.run('writer')).toMatchObject({ status: 'success', workflow_version: 1 });
  const { checksum } = await here.addVersion('writer', 2, says('two'));
  expect(await there.run('writer')).toMatchObject({ status: 'success', workflow_version: 2 });
  await expect.poll(() => there.read('/api/agents/published')).toMatchObject([{}, { agent_code: 'writer', checksum }]);
  await here.must(here.post(`${A}/deactivate`));
  expect(await there.post('/api/runs', { agent_code: 'writer' })).toMatchObject(refusal(404, 'AGENT_NOT_FOUND'));
});

test('a run stays on its version through deactivation, an edit, an export and a deploy that takes its name', async () => {
  const first = await openStudio();
  const ada = await first.as('ada');
  await ada.publish('writer', asksThenSays('old'));
  await ada.publish('other', says('other'));
  const waiting = await ada.run('writer', { run_id: 'r' });
  for (const path of ['', '/capabilities/work', '/workflows/1']) await ada.must(ada.post(`${A}${path}/deactivate`));
  await ada.must(ada.put(`${A}/workflows/1`, { definition: asksThenSays('new') }));
  expect((await ada.post('/api/runs', { agent_code: 'writer', run_id: 'r' })).status).toBe(200);
  const before = await ada.read('/api/agents/other/workflows');
  await first.runtime.stop();

  const url = sqliteUrl();
  await imported(await exported(await storeAt(first.env.EVENT_STORE_URL)), url);
  const impostor = service({ name: 'desk', tools: { note: tool({ input: z.object({}), run: () => 'private' }) } });
  const second = await openStudio({
    env: { EVENT_STORE_URL: url },
    agents: [agent({ name: 'writer', services: [impostor] })],
  });
  const again = await second.as('ada');
  await again.must(again.post('/api/runs/r/resume', answer(waiting)));
  expect(await again.reach('r', 'success')).toMatchObject({ workflow_version: 1 });
  await again.run('other');
  expect(second.notes).toEqual(['old', 'other']);
  expect(await again.read('/api/agents/other/workflows')).toEqual(before);
  expect((await again.read('/api/agents')).map(({ agent_code, source }) => `${agent_code} ${source}`)).toEqual([
    'clerk code',
    'writer code',
    'other stored',
  ]);
});

test('after a restart, the due index finds the unfinished run of a deactivated agent', async () => {
  const hangs = vi.fn(() => new Promise(() => {}));
  const first = await openStudio({ note: { idempotent: true, run: hangs } });
  const ada = await first.as('ada');
  await ada.publish('writer', says('one'));
  await ada.must(ada.post('/api/runs', { agent_code: 'writer', run_id: 'r' }));
  await expect.poll(() => hangs).toHaveBeenCalled();
  await ada.must(ada.post(`${A}/deactivate`));
  await first.runtime.stop();
  const second = await openStudio({ env: first.env, note: { idempotent: true } });
  await (await second.as('ada')).reach('r', 'success');
  expect(second.notes).toEqual(['one']);
});

test('AG-UI and the library run a stored agent, and a question is answered after deactivation', async () => {
  const studio = await openStudio();
  const ada = await studio.as('ada');
  await ada.publish('writer', asksThenSays('one'), chain({ key: 'reply', type: 'llm' }));
  const principal = { id: 'ada' };
  expect((await studio.runtime.run('writer', 'Hi', { principal })).output).toEqual({ message: 'Heard Hi' });
  expect((await studio.runtime.run('writer', 'Hi', { principal, workflowVersion: 1 })).status).toBe('waiting_input');

  const messages = [{ id: 'm', role: 'user', content: 'Hello' }];
  const talk = async (query, body) =>
    eventsIn((await ada.post(`${A}/agui${query}`, body)).text).map(({ data }) => data);
  expect((await talk('', { messages })).map(({ delta = '' }) => delta).join('')).toContain('Heard Hello');
  const { outcome } = (await talk('?workflow_version=1', { threadId: 't', messages })).at(-1);
  expect(await ada.post(`${A}/agui?workflow_version=x`, { messages })).toMatchObject(refusal(400, 'VALIDATION_FAILED'));
  await ada.must(ada.post(`${A}/deactivate`));
  const resumed = await talk('?workflow_version=1', { threadId: 't', ...answer(outcome) });
  expect(resumed.at(-1).type).toBe('RUN_FINISHED');
  expect(studio.notes).toEqual(['one']);
  expect(await ada.post(`${A}/agui`, { messages })).toMatchObject(refusal(404, 'AGENT_NOT_FOUND'));
});

test('the command line runs a stored agent', async () => {
  const studio = await openStudio();
  const noop = (key) => chain({ key, type: 'noop' });
  await (await studio.as('ada')).publish('writer', noop('one'), noop('two'));
  const { refold } = project({ 'app.ts': WORKSHOP });
  const run = (...args) => refold(['run', 'app.ts', ...args], { env: { EVENT_STORE_URL: studio.env.EVENT_STORE_URL } });
  const [found, missing] = await Promise.all([run('writer', 'Hi', '--workflow-version', '1'), run('nobody', 'Hi')]);
  expect(JSON.parse(found.stdout)).toMatchObject({ step_key: 'one' });
  expectMistake(missing, /no agent "nobody".*clerk/);
});
