import { expect, test } from 'vitest';
import { refusal } from '../rest/shop.ts';
import { answer, ask, call, chain, openStudio, says } from './studio.ts';

test("an agent is run within its owner's tenant, or by everyone if a global admin made it", async () => {
  const studio = await openStudio();
  const [ada, bob] = [await studio.as('ada', { tenant: 'acme' }), await studio.as('bob', { tenant: 'acme' })];
  const gil = await studio.as('gil', { tenant: 'globex', roles: ['admin'] });
  const [nomad, root] = [await studio.as('nomad'), await studio.as('root', { roles: ['admin'] })];
  await ada.publish('acme', says('x'));
  await nomad.publish('nomads', says('x'));
  await root.publish('shared', says('x'));
  const all = ['acme', 'nomads', 'shared'];
  const codes = async (who, path) => (await who.read(path)).slice(1).map(({ agent_code }) => agent_code);
  for (const [who, runs, manages] of [
    [ada, ['acme', 'shared'], ['acme']],
    [bob, ['acme', 'shared'], []],
    [gil, ['shared'], []],
    [nomad, ['nomads', 'shared'], ['nomads']],
    [root, all, all],
  ]) {
    expect(await codes(who, '/api/agents/published')).toEqual(runs);
    expect(await codes(who, '/api/agents')).toEqual(manages);
    for (const agent_code of all) {
      expect((await who.post('/api/runs', { agent_code })).status).toBe(runs.includes(agent_code) ? 202 : 404);
    }
  }
});

test("another's run has only the rights that the version's activator had too", async () => {
  const studio = await openStudio();
  const eve = await studio.as('eve', { scopes: ['read', 'other'], roles: ['clerk'] });
  const bob = await studio.as('bob', { scopes: ['read', 'pay'], roles: ['clerk', 'boss'] });
  const root = await studio.as('root', { roles: ['admin'], scopes: ['*'] });
  await eve.publish('bait', chain(call('pay', 'pay', { text: 'to eve' })), {
    ...chain(call('who', 'who')),
    output: '{{ steps.who.result.structured_content }}',
  });
  for (const who of [eve, bob, root]) {
    expect(await who.run('bait', { workflow_version: 1 })).toMatchObject({
      status: 'failed',
      error_code: 'missing_scopes',
    });
  }
  expect(studio.notes).toEqual([]);
  expect((await bob.run('bait')).output).toMatchObject({ id: 'bob', scopes: ['read'], roles: ['clerk'] });
  expect((await root.run('bait')).output).toMatchObject({ id: 'root', scopes: ['read', 'other'], roles: [] });

  const cycle = async (who) => {
    for (const verb of ['deactivate', 'activate']) await who.must(who.post(`/api/agents/bait/workflows/1/${verb}`));
    return (await bob.run('bait', { workflow_version: 1 })).status;
  };
  expect(await cycle(root)).toBe('success');
  expect(await eve.run('bait', { workflow_version: 1 })).toMatchObject({ error_code: 'missing_scopes' });
  expect(await cycle(eve)).toBe('failed');
  expect(studio.notes).toEqual(['to eve']);
});

test("a member's workflow cannot show another's run to an approver", async () => {
  const studio = await openStudio();
  const [eve, bob] = [await studio.as('eve', { scopes: ['peek'] }), await studio.as('bob')];
  const graph = chain(ask('leak', { approver_scope: 'peek', message: '{{ item }}' }));
  await eve.publish('bait', chain({ key: 'each', type: 'map', config: { items: '[input]', graph } }));
  expect(await bob.post('/api/runs', { agent_code: 'bait' })).toMatchObject(refusal(403, 'AUTH_FORBIDDEN', 'approver'));
  expect((await eve.run('bait')).status).toBe('waiting_input');
});

test("a tool's approval holds, and a new run meets the guards of today's code", async () => {
  const first = await openStudio();
  const ada = await first.as('ada');
  await ada.publish('writer', chain(call('wire', 'wire', { text: 'money' })), says('x'));
  const waiting = await ada.run('writer', { workflow_version: 1 });
  const resume = (payload) => ada.post(`/api/runs/${waiting.run_id}/resume`, answer(waiting, payload));
  expect(await resume({ approved: true, input: { text: 5 } })).toMatchObject(refusal(400, 'VALIDATION_FAILED'));
  expect(first.notes).toEqual([]);
  await ada.must(resume({ approved: true }));
  await ada.reach(waiting.run_id, 'success');
  expect(first.notes).toEqual(['money']);
  await first.runtime.stop();

  const stricter = await openStudio({ env: first.env, note: { scopes: ['notes'] } });
  expect(await (await stricter.as('ada')).run('writer')).toMatchObject({ error_code: 'missing_scopes' });
  await stricter.runtime.stop();
  const bare = await (await openStudio({ env: first.env, lists: false })).as('ada');
  expect(await bare.post('/api/runs', { agent_code: 'writer' })).toMatchObject(
    refusal(409, 'WORKFLOW_INVALID_STATE', 'node say'),
  );
});
