import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { peerOf, publishedAgent } from '../../commands/agents/published.ts';
import { runs, says } from '../versions/studio.ts';
import { cardAt, cardServer } from './card-server.ts';
import { addFrom, KEY, openRegistry, refusal } from './registry.ts';

const A = '/api/agents/weather';
const GATE = [422, 'AGENT_PUBLISH_VALIDATION_FAILED'];
const EXTENSION = 'https://goai.dev/extensions/delegation/v1';

test('an outside agent is put together by hand, and passes the gate only when it is whole', async () => {
  const { root, context, route } = await openRegistry();
  const peer = await cardServer();
  const activate = () => root.post(`${A}/activate`);
  await root.must(root.post('/api/agents', { agent_code: 'weather', name: 'Weather' }));
  const capability = { capability_code: 'forecast', name: 'Forecast', capability_type: 'custom', version: 'v1' };
  await root.must(root.post(`${A}/capabilities`, { ...capability, input_schema_json: '', workflow_id: null }));
  expect(await root.post(`${A}/capabilities`, capability)).toMatchObject(refusal(409, 'CAPABILITY_ALREADY_EXISTS'));
  expect(await activate()).toMatchObject(refusal(...GATE, 'capability'));
  const remote = { ...capability, capability_type: 'remote', input_schema_json: '{"required":["town"]}' };
  expect(await root.must(root.put(`${A}/capabilities/forecast`, remote))).toMatchObject({
    input_schema: { required: ['town'] },
  });

  const endpoint = { endpoint_code: 'main', transport: 'http', address: `${peer.url}/`, credential_ref: 'nowhere' };
  expect(await root.must(root.post(`${A}/endpoints`, endpoint))).toMatchObject({
    status: 'inactive',
    address: peer.url,
    auth_type: 'goai_hmac_sha256',
  });
  expect(await root.post(`${A}/endpoints`, endpoint)).toMatchObject(refusal(409, 'ENDPOINT_ALREADY_EXISTS'));
  expect(await activate()).toMatchObject(refusal(...GATE, 'health check'));
  const check = (code) => root.post(`${A}/endpoints/${code}/health-check`);
  const rebind = async (credential_ref) => {
    expect((await root.must(root.put(`${A}/endpoints/main`, { ...endpoint, credential_ref }))).status).toBe('inactive');
    await root.must(check('main'));
    return activate();
  };
  expect(await rebind('nobody')).toMatchObject(refusal(...GATE, 'A2A_AUTH_CREDENTIALS_JSON'));
  expect(await rebind('short')).toMatchObject(refusal(...GATE, '32 bytes'));
  expect(await peerOf(context, 'weather')).toBeUndefined();
  const active = await rebind('weather');
  expect(active.body.data).toMatchObject({ status: 'active', endpoints: [{ credential_ref: 'weather' }] });
  expect(active.text + JSON.stringify(peer.requests)).not.toContain(KEY);
  expect(await peerOf(context, 'weather')).toMatchObject({ credentialRef: 'weather', trusted: false });
  expect(await publishedAgent(context, 'weather')).toBeUndefined();
  expect((await root.read('/api/agents/published')).map(({ agent_code }) => agent_code)).toEqual(['clerk']);
  expect(await root.post('/api/runs', { agent_code: 'weather' })).toMatchObject(
    refusal(404, 'AGENT_NOT_FOUND', 'elsewhere'),
  );
  expect(await route({ capability: 'forecast', input: {} })).toBe('VALIDATION_FAILED');
  expect(await route({ capability: 'forecast', input: { town: 'Oslo' } })).toMatchObject({ agentCode: 'weather' });

  await root.must(root.post(`${A}/endpoints`, { ...endpoint, endpoint_code: 'spare', credential_ref: 'other' }));
  expect(await check('spare')).toMatchObject(refusal(...GATE, 'share one credential_ref'));
  for (const asset of ['capabilities/forecast', 'endpoints/main']) {
    expect(await root.post(`${A}/${asset}/deactivate`)).toMatchObject(refusal(...GATE));
  }
  expect(await check('none')).toMatchObject(refusal(404, 'ENDPOINT_NOT_FOUND'));
  expect(await root.put(`${A}/capabilities/none`, remote)).toMatchObject(refusal(404, 'CAPABILITY_NOT_FOUND'));
});

test('a workflow capability runs its own version, and holds it active', async () => {
  const { ada, context, route } = await openRegistry();
  await ada.publish('weather', says('one'), says('two'));
  await ada.offer('weather', 'old', 1, { output_schema: { type: 'object' }, config: { note: 'private' } });
  expect(await route({ capability: 'old' })).toEqual({
    agentCode: 'weather',
    capability: 'old',
    workflowVersion: 1,
    outputSchema: { type: 'object' },
    selectionReason: 'registry:agent_code=weather;endpoint_code=local',
  });
  const published = await publishedAgent(context, 'weather');
  expect(published.skills.map(({ code, workflowVersion }) => [code, workflowVersion])).toEqual([
    ['old', 1],
    ['work', 2],
  ]);
  expect(JSON.stringify(published)).not.toContain('private');
  const [two, one] = await ada.read(`${A}/workflows`);
  expect(one.capabilities).toEqual([{ capability_code: 'old', version: '1', status: 'active' }]);
  const deactivate = () => ada.post(`${A}/workflows/1/deactivate`);
  expect(await deactivate()).toMatchObject(refusal(409, 'WORKFLOW_INVALID_STATE', 'old'));
  await ada.must(ada.put(`${A}/capabilities/old`, { ...runs(2), workflow_id: two.id }));
  await ada.must(deactivate());
  expect(await route({ capability: 'old' })).toMatchObject({ workflowVersion: 2 });
  expect(await ada.put(`${A}/capabilities/old`, runs(1))).toMatchObject(refusal(409, 'WORKFLOW_INVALID_STATE'));
  await ada.must(ada.post(`${A}/capabilities/old/deactivate`));
  expect(await route({ capability: 'old' })).toBe('AGENT_ROUTE_NOT_FOUND');

  const bad = [
    ['version', runs(3)],
    ['workflow_id', { ...runs(2), workflow_id: one.id }],
    ['workflow_id', { ...runs(2), capability_type: 'remote', workflow_id: two.id }],
    ['input_schema', { ...runs(2), input_schema: { type: 'thing' } }],
    ['output_schema_json', { ...runs(2), output_schema_json: '{' }],
    ['config', { ...runs(2), config: { text: 'x'.repeat(70_000) } }],
  ];
  for (const [field, body] of bad) {
    expect((await ada.put(`${A}/capabilities/old`, body)).body.data, field).toMatchObject([{ field }]);
  }
});

test('only an admin with no tenant binds a credential, trusts a peer or gives a private address', async () => {
  const { ada, root, as, route } = await openRegistry({ env: { OUTBOUND_ALLOW: '' } });
  const peer = await cardServer();
  const tia = await as('tia', { tenant: 'acme', roles: ['admin'] });
  for (const who of [ada, tia]) {
    expect(await addFrom(who, peer, 'weather', { credential_ref: 'weather' })).toMatchObject(
      refusal(403, 'AUTH_FORBIDDEN'),
    );
    expect((await addFrom(who, peer, 'weather')).body.data).toMatchObject([{ field: 'card_url' }]);
  }
  expect(peer.requests).toEqual([]);

  await ada.publish('weather', says('one'));
  await ada.offer('weather', 'far', 1, { capability_type: 'remote' });
  const bound = { endpoint_code: 'main', address: peer.url, credential_ref: 'weather', trusted: true };
  await root.must(root.post(`${A}/endpoints`, bound));
  expect(await route({ capability: 'far' })).toBe('AGENT_ROUTE_UNAVAILABLE');
  await ada.must(ada.post(`${A}/endpoints/main/health-check`));
  expect((await route({ capability: 'far' })).endpoint).toMatchObject({ trusted: true, vetted: true });
  // It is saved, and never called.
  const address = 'https://elsewhere.invalid';
  const move = (fields) => ada.put(`${A}/endpoints/main`, { address, ...fields });
  expect(await move({ credential_ref: 'weather' })).toMatchObject(refusal(403, 'AUTH_FORBIDDEN'));
  expect(await ada.must(move())).toMatchObject({ credential_ref: null, trusted: false, auth_type: 'none' });
  const bad = [
    ['address', { address: peer.url }],
    ['address', { address: `${address}/?key=1` }],
    ['address', { address: 'elsewhere' }],
    ['transport', { transport: 'http' }],
    ['credential_ref', { auth_type: 'bearer' }],
    ['config', { config: { headers: [{ 'X-API-Key': 'x' }] } }],
    ['config_json', { config_json: '{"client_secret":"x"}' }],
  ];
  for (const [field, fields] of bad) expect((await move(fields)).body.data, field).toMatchObject([{ field }]);
});

test('a card of either version becomes an agent, and one that will not do leaves nothing behind', async () => {
  const { root } = await openRegistry();
  const peer = await cardServer();
  const failures = [
    [404, 'answered 404'],
    ['<html>', 'not a JSON object'],
    [{ skills: [] }, 'name'],
    [cardAt('https://elsewhere.invalid'), 'no JSONRPC or HTTP+JSON interface'],
    [cardAt(peer.url, { supportedInterfaces: [{ url: peer.url, protocolBinding: 'GRPC' }] }), 'no JSONRPC'],
    [cardAt(peer.url, { description: 'x'.repeat(1_100_000) }), 'bytes'],
  ];
  for (const [card, words] of failures) {
    peer.card = card;
    expect(await addFrom(root, peer, 'weather')).toMatchObject(refusal(502, 'ENDPOINT_HEALTH_CHECK_FAILED', words));
  }
  peer.card = cardAt(peer.url);
  expect(await addFrom(root, peer, 'weather', { credential_ref: 'nobody' })).toMatchObject(refusal(...GATE));
  expect(await addFrom(root, peer, 'clerk')).toMatchObject(refusal(409, 'AGENT_ALREADY_EXISTS'));
  expect((await root.get(A)).status).toBe(404);

  const skills = ['Get weather', 'get.weather', '天气', 'as_is'].map((id) => ({ id }));
  peer.card = `\uFEFF${JSON.stringify({ name: 'Weather Desk', protocolVersion: '0.3.0', url: peer.url, skills })}`;
  const card_url = `${peer.url}/.well-known/agent.json`;
  const legacy = await root.must(addFrom(root, peer, undefined, { card_url, credential_ref: 'short' }));
  expect(peer.requests.at(-1).path).toBe('/.well-known/agent.json');
  expect(legacy).toMatchObject({ agent_code: 'weather-desk', status: 'active', endpoints: [{ auth_type: 'bearer' }] });
  const codes = legacy.capabilities.map(({ capability_code }) => capability_code);
  expect(codes).toEqual(['as_is', 'get-weather', 'get-weather-2', 'skill']);
  expect(await addFrom(root, peer)).toMatchObject(refusal(409, 'AGENT_ALREADY_EXISTS'));

  const params = { agentCode: 'met', capabilities: { forecast: { version: '7', inputSchema: { type: 'object' } } } };
  peer.card = cardAt(peer.url, {
    capabilities: { extensions: [{ uri: EXTENSION, params }] },
    securitySchemes: { any: { httpAuthSecurityScheme: { scheme: 'GoAI-HMAC-SHA256' } } },
  });
  expect(await root.must(addFrom(root, peer, undefined, { credential_ref: 'weather' }))).toMatchObject({
    agent_code: 'met',
    capabilities: [{ version: '7', input_schema: { type: 'object' } }],
    endpoints: [{ auth_type: 'goai_hmac_sha256' }],
  });
  await root.must(addFrom(root, peer, 'alias'));
  await root.must(root.post('/api/agents/alias/endpoints/card/health-check'));
  expect(await root.post('/api/agents/weather-desk/endpoints/card/health-check')).toMatchObject(
    refusal(502, 'ENDPOINT_HEALTH_CHECK_FAILED', 'agent met'),
  );
});

test("the manual's requests add an agent and an endpoint", async () => {
  const { ada, api } = await openRegistry();
  const peer = await cardServer();
  const [, requests] = /```http\n([\s\S]*?)\n```/.exec(readFileSync('docs/registry.md', 'utf8'));
  for (const request of requests.replaceAll('https://weather.example', peer.url).split('\n\n')) {
    const [line, ...rest] = request.split('\n');
    const status = Number(rest.pop());
    const [method, path] = line.split(' ');
    expect((await api(method, path, { token: ada.token, body: rest[0] })).status, line).toBe(status);
  }
  expect(peer.requests.map(({ path }) => path)).toEqual(Array(2).fill('/.well-known/agent-card.json'));
  expect((await ada.read(`${A}/endpoints`)).map(({ status }) => status)).toEqual(['active', 'active']);
});
