import { agent, remote } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test, vi } from 'vitest';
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

test("a model's task is held to the capability's schema, which it is shown, and is sent as data", async () => {
  const model = scriptedModel(({ userText: task, toolResults: [result] }) => {
    return result ? result.text : { toolCalls: [{ name: 'delegate', input: { to: 'writer', task } }] };
  });
  const doStream = vi.spyOn(model, 'doStream');
  const { ada } = await openRegistry({ agents: [agent({ name: 'boss', delegates: ['writer'], model })] });
  await ada.publish('writer', answers('one'));
  const input_schema = { type: 'object', properties: { message: { type: 'string', minLength: 3 } } };
  await ada.offer('writer', 'draft', 1, { input_schema });
  const outputs = [];
  for (const input of ['{"message":"tides"}', 'waves', '{"message":7}', 'no']) {
    outputs.push((await ada.run('boss', { input })).output);
  }
  const refusal = expect.stringMatching(/does not fit the capability draft.*"invalid_input"/);
  expect(outputs).toEqual(['{"said":"one"}', '{"said":"one"}', refusal, refusal]);
  expect(doStream.mock.calls[0][0].tools[0].description).toMatch(/writer.*must be JSON that fits.*minLength/);
  const children = await ada.read('/api/runs?agent_code=writer');
  const inputs = await Promise.all(children.map(async ({ run_id }) => (await ada.read(`/api/runs/${run_id}`)).input));
  expect(inputs).toEqual([{ message: 'waves' }, { message: 'tides' }]);
});
