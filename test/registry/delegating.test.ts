import { remote } from 'refold';
import { expect, test } from 'vitest';
import { chain, says } from '../versions/studio.ts';
import { openRegistry } from './registry.ts';

const answers = (text) => ({ ...says(text), output: { said: text } });
const hands = (config) => chain({ key: 'hand', type: 'agent', config });

test('a step is routed by capability, keeps its reason, and is held to the schemas', async () => {
  const { ada } = await openRegistry();
  await ada.publish('writer', answers('one'));
  const schemas = { input_schema: { required: ['topic'] }, output_schema: { required: ['said'] } };
  await ada.offer('writer', 'write', 1, schemas);
  await ada.offer('writer', 'boast', 1, { output_schema: { required: ['price'] } });
  const wanted = ['write', 'boast', 'nothing'].map((capability) => hands({ capability, routing_policy: 'registry' }));
  await ada.publish('editor', ...wanted);
  const run = (workflow_version, input) => ada.run('editor', { workflow_version, input });

  const done = await run(1, { topic: 'tides' });
  expect(done).toMatchObject({ status: 'success', output: { said: 'one' } });
  expect((await ada.read(`/api/runs/${done.run_id}/trace`)).delegations).toMatchObject([
    { selection_reason: 'registry:agent_code=writer;endpoint_code=local' },
  ]);
  const failures = [await run(1, {}), await run(2, {}), await run(3, {})];
  expect(failures.map(({ error_code }) => error_code)).toEqual(['invalid_input', 'invalid_output', 'no_route']);
});

test('an agent of another server is hired by its card, and as a remote agent in code', async () => {
  const far = await openRegistry();
  const url = `${far.url}/a2a/agents/clerk`;
  const { root } = await openRegistry({
    agents: [remote({ name: 'listed', url, credential: 'far', auth: 'bearer' })],
    env: { A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ far: far.ada.token }) },
  });
  const card = { card_url: `${url}/.well-known/agent-card.json`, auth_type: 'bearer', credential_ref: 'far' };
  await root.must(root.post('/api/agents/from-card', { ...card, agent_code: 'added' }));
  await root.publish(
    'editor',
    ...['added', 'listed'].map((target_agent) => hands({ target_agent, capability: 'clerk' })),
  );
  for (const workflow_version of [1, 2]) {
    expect(await root.run('editor', { workflow_version, input: 'Hello' })).toMatchObject({ output: 'Hi.' });
  }
  expect(await far.ada.read('/api/runs')).toHaveLength(2);
});
