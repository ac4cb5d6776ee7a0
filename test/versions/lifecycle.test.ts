import { agent } from 'refold';
import { expect, test } from 'vitest';
import { refusal } from '../rest/shop.ts';
import { ask, call, chain, openStudio, says } from './studio.ts';

const A = '/api/agents/writer';

test('an agent and its versions go through their states, and a run gets the highest active one unless it says', async () => {
  const studio = await openStudio();
  const ada = await studio.as('ada');
  const start = (fields) => ada.post('/api/runs', { agent_code: 'writer', ...fields });
  const create = () => ada.post('/api/agents', { agent_code: 'writer', name: ' Writer ' });
  const fresh = { name: 'Writer', description: '', status: 'inactive', owner_user_id: 'ada', active_workflow: null };
  expect(await create()).toMatchObject({ status: 201, body: { data: fresh } });
  expect(await create()).toMatchObject(refusal(409, 'AGENT_ALREADY_EXISTS'));
  expect(await ada.post(`${A}/activate`)).toMatchObject(refusal(422, 'AGENT_PUBLISH_VALIDATION_FAILED'));

  const save = () => ada.post(`${A}/workflows`, { version: 2, definition: says('draft') });
  const draft = await ada.must(save());
  expect(draft).toMatchObject({ version: 2, is_active: false, definition: says('draft'), created_by: 'ada' });
  expect(await save()).toMatchObject(refusal(409, 'WORKFLOW_ALREADY_EXISTS'));
  const { id, checksum } = await ada.must(ada.put(`${A}/workflows/2`, { definition: says('two') }));
  expect([id, checksum === draft.checksum]).toEqual([draft.id, false]);
  const activate = (expected) => ada.post(`${A}/workflows/2/activate?checksum=${expected}`);
  expect(await activate(draft.checksum)).toMatchObject(refusal(409, 'WORKFLOW_INVALID_STATE', checksum));
  expect(await ada.must(activate(checksum))).toEqual(await ada.must(activate('')));
  expect(await ada.put(`${A}/workflows/2`, { definition: says('x') })).toMatchObject(
    refusal(409, 'WORKFLOW_INVALID_STATE'),
  );
  expect(await start()).toMatchObject(refusal(404, 'AGENT_NOT_FOUND', 'inactive'));
  await ada.offer('writer', 'write', 2);
  expect((await ada.must(ada.post(`${A}/activate`))).active_workflow).toEqual({ id, version: 2, checksum });

  await ada.addVersion('writer', 10, says('ten'));
  await ada.addVersion('writer', 1, says('one'));
  expect((await ada.read(`${A}/workflows`)).map(({ version }) => version)).toEqual([10, 2, 1]);
  for (const workflow_version of [undefined, 0, 1, 2]) await ada.run('writer', { workflow_version });
  await ada.must(ada.post(`${A}/workflows/10/deactivate`));
  expect(await ada.run('writer')).toMatchObject({ status: 'success', workflow_version: 2 });
  expect(studio.notes).toEqual(['ten', 'ten', 'one', 'two', 'two']);
  for (const workflow_version of [10, 3])
    expect(await start({ workflow_version })).toMatchObject(refusal(404, 'WORKFLOW_NOT_FOUND'));
  expect(await ada.get(`${A}/workflows/3`)).toMatchObject(refusal(404, 'WORKFLOW_NOT_FOUND'));

  await ada.must(ada.post(`${A}/workflows/1/deactivate`));
  expect(await ada.post(`${A}/workflows/2/deactivate`)).toMatchObject(refusal(409, 'WORKFLOW_INVALID_STATE'));
  for (const path of ['', '/capabilities/write', '/workflows/2']) await ada.must(ada.post(`${A}${path}/deactivate`));
  const described = await ada.must(ada.put(A, { name: 'Scribe', description: 'Writes.' }));
  expect(described).toMatchObject({ name: 'Scribe', status: 'inactive', active_workflow: null });
  expect(await ada.read(A)).toEqual(described);
});

test('a bad definition is refused with every problem and its node, and so is a service that the app does not list', async () => {
  const ada = await (await openStudio()).as('ada');
  await ada.publish('writer', says('one'));
  const save = (definition, version = 2) => ada.post(`${A}/workflows`, { version, definition });
  const refused = await save(
    chain(
      { key: 'steal', type: 'tool', config: { server_code: 'vault', tool_name: 'open', input: {} } },
      { key: 'think', type: 'llm', config: { services: ['vault'] } },
      { key: 'borrow', type: 'flow', config: { flow: 'clerk' } },
      ...Array.from({ length: 12 }, (_, index) => call(`n${index}`, 'nothing')),
    ),
  );
  expect(refused).toMatchObject(refusal(400, 'VALIDATION_FAILED', 'node steal: config.server_code'));
  const fields = refused.body.data.map(({ field }) => field);
  expect(fields).toHaveLength(15);
  expect(fields.slice(0, 3)).toEqual(
    ['steal.config.server_code', 'think.config.services', 'borrow.config.flow'].map(
      (each) => `definition.nodes.${each}`,
    ),
  );
  for (const bad of [undefined, null, [], 'text', {}, says('x'.repeat(1024 * 1024))]) {
    expect(await save(bad)).toMatchObject(refusal(400, 'VALIDATION_FAILED'));
  }
  for (const bad of [0, -1, 1.5, '2', 2 ** 31])
    expect(await save(says('x'), bad)).toMatchObject(refusal(400, 'VALIDATION_FAILED', 'version'));
  for (const agent_code of ['Published', 'refold:workflows', 'a b', '']) {
    expect(await ada.post('/api/agents', { agent_code, name: 'x' })).toMatchObject(refusal(400, 'VALIDATION_FAILED'));
  }
  expect(await ada.post('/api/runs', { agent_code: 'refold:workflows' })).toMatchObject(
    refusal(404, 'AGENT_NOT_FOUND'),
  );
  expect(await ada.get('/api/agents/a%00b')).toMatchObject(refusal(404, 'AGENT_NOT_FOUND'));
  expect(await ada.read(`${A}/workflows`)).toHaveLength(1);
});

test("the app's agents share the lists, page by page, and cannot be changed or shadowed", async () => {
  const studio = await openStudio({ agents: [agent({ name: 'guarded', scopes: ['x'] }), agent({ name: 'second' })] });
  const [ada, root] = [await studio.as('ada'), await studio.as('root', { roles: ['admin'] })];
  for (const code of ['b', 'a']) await ada.publish(code, chain(ask('ok')));
  await ada.must(ada.post('/api/agents', { agent_code: 'draft', name: 'Draft' }));
  async function codes(path, limit) {
    const all = [];
    for (let cursor = ''; cursor !== null; ) {
      const { data, next_cursor } = (await ada.get(`${path}?limit=${limit}&cursor=${cursor}`)).body;
      expect(data.length).toBeLessThanOrEqual(limit);
      all.push(...data.map(({ agent_code }) => agent_code));
      cursor = next_cursor;
    }
    return all;
  }
  for (const limit of [1, 2, 3, 100]) {
    expect(await codes('/api/agents', limit)).toEqual(['clerk', 'second', 'a', 'b', 'draft']);
    expect(await codes('/api/agents/published', limit)).toEqual(['clerk', 'second', 'a', 'b']);
  }

  expect(await ada.read('/api/agents/clerk')).toMatchObject({ source: 'code', status: 'active', owner_user_id: null });
  const workflows = await ada.get('/api/agents/clerk/workflows');
  expect(workflows.body.data).toMatchObject([{ version: 0, definition: { nodes: [{ key: 'clerk' }] } }]);
  expect(workflows.text).not.toContain('Private');
  expect(await ada.get('/api/agents/guarded')).toMatchObject(refusal(404, 'AGENT_NOT_FOUND'));
  expect(await root.post('/api/agents', { agent_code: 'clerk', name: 'x' })).toMatchObject(
    refusal(409, 'AGENT_ALREADY_EXISTS'),
  );
  const body = { name: 'x', version: 1, definition: says('x') };
  const changes = [
    ...['', '/workflows/0'].map((path) => root.put(`/api/agents/clerk${path}`, body)),
    ...['/activate', '/deactivate', '/workflows', '/workflows/0/deactivate'].map((path) =>
      root.post(`/api/agents/clerk${path}`, body),
    ),
  ];
  for (const change of await Promise.all(changes)) expect(change).toMatchObject(refusal(409, 'AGENT_INVALID_STATE'));
});

test('of two servers that race for a code or a version, one wins', async () => {
  const first = await openStudio();
  const callers = [await first.as('ada'), await (await openStudio({ env: first.env })).as('ada')];
  const race = async (path, body) =>
    (await Promise.all(callers.map(({ post }) => post(path, body)))).map(({ status }) => status).sort();
  expect(await race('/api/agents', { agent_code: 'writer', name: 'W' })).toEqual([201, 409]);
  expect(await race(`${A}/workflows`, { version: 1, definition: says('x') })).toEqual([201, 409]);
});
