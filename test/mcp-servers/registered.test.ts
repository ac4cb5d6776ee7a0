import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openStudio } from '../versions/studio.ts';
import { mockServer, text } from './mock-server.ts';

const M = '/api/mcp/servers';
const ADMIN = { roles: ['admin'] };
const pay = { key: 'pay', type: 'tool', config: { server_code: 'crm', tool_name: 'pay', input: { amount: 5 } } };
const paying = { entry_node: 'pay', nodes: [pay] };

const codeOf = async (request) => `${(await request).status} ${(await request).body.code}`;

async function register(user, mock, fields = {}) {
  const body = { server_code: 'crm', name: 'CRM', endpoint: mock.url, ...fields };
  await user.must(user.post(M, body));
  await user.must(user.post(`${M}/crm/health-check`));
  return body;
}

test("a stored workflow calls its owner's server, whoever runs it, under the marks of the manual's request", async () => {
  const { as } = await openStudio({ env: { OUTBOUND_ALLOW: 'loopback' } });
  const [ada, bob, root] = [await as('ada'), await as('bob'), await as('root', ADMIN)];
  const hers = await mockServer({ call: () => ({ ...text('Paid'), structuredContent: { receipt: 7 } }) });
  const his = await mockServer();
  const { tools } = JSON.parse(/```json\n(\{ "server_code.*)\n/.exec(readFileSync('docs/mcp-servers.md', 'utf8'))[1]);
  await register(ada, hers, { tools });
  await register(bob, his);
  await ada.publish('payer', paying);
  const { run_id, interrupts } = await bob.run('payer');
  const resume = [{ interrupt_id: interrupts[0].id, status: 'resolved', payload: { approved: true } }];
  await bob.must(bob.post(`/api/runs/${run_id}/resume`, { resume }));
  expect((await bob.reach(run_id, /success|failed/)).output).toEqual({
    type: 'tool',
    server_code: 'crm',
    tool_name: 'pay',
    result: { ...text('Paid'), structured_content: { receipt: 7 } },
  });
  expect([hers.calls.length, his.calls.length, hers.handshakes]).toEqual([1, 0, 1]);
  expect(await ada.read(`${M}/crm/tools`)).toMatchObject([{ tool_name: 'pay', allowed: true, approval: true }]);
  expect([(await bob.read(M)).length, (await root.read(M)).length]).toEqual([1, 2]);
  expect(await codeOf(root.get(`${M}/crm`))).toBe('400 VALIDATION_FAILED');
  expect((await root.read(`${M}/crm?owner_user_id=bob`)).endpoint).toBe(his.url);

  const who = { key: 'who', type: 'tool', config: { server_code: 'desk', tool_name: 'who', input: {} } };
  await ada.publish('mixed', { entry_node: 'who', nodes: [who, pay], edges: [{ from: 'who', to: 'pay' }] });
  expect(await codeOf(bob.post('/api/runs', { agent_code: 'mixed' }))).toBe('403 AUTH_FORBIDDEN');
});

test('a server in use cannot be moved, an unhealthy one fails calls and the gate, and a moved one is checked anew', async () => {
  const root = await (await openStudio()).as('root', ADMIN);
  const mock = await mockServer();
  const body = await register(root, mock);
  await root.publish('payer', paying);
  const moved = { ...body, endpoint: `${mock.url}/v2` };
  expect(await codeOf(root.put(`${M}/crm`, moved))).toBe('409 MCP_SERVER_INVALID_STATE');
  expect(await codeOf(root.post(`${M}/crm/deactivate`))).toBe('409 MCP_SERVER_INVALID_STATE');
  expect(await root.must(root.put(`${M}/crm`, { ...body, name: 'New' }))).toMatchObject({ config_version: 1 });

  mock.isDown = true;
  expect(await codeOf(root.post(`${M}/crm/health-check`))).toBe('502 MCP_SERVER_UNHEALTHY');
  expect(await root.read(`${M}/crm`)).toMatchObject({
    status: 'unhealthy',
    last_error: 'MCP server crm answered 503.',
  });
  expect((await root.run('payer')).error_code).toBe('MCP_TRANSPORT_FAILED');
  await root.must(root.post('/api/agents/payer/deactivate'));
  expect(await codeOf(root.post('/api/agents/payer/activate'))).toBe('422 AGENT_PUBLISH_VALIDATION_FAILED');

  mock.isDown = false;
  expect(await root.must(root.put(`${M}/crm`, moved))).toMatchObject({ status: 'inactive', config_version: 2 });
  expect((await root.post('/api/agents/payer/activate')).body.message).toContain('until it passes a health check');
  await root.must(root.post(`${M}/crm/health-check`));
  await root.must(root.post('/api/agents/payer/activate'));
  expect((await root.run('payer')).status).toBe('success');
  expect(mock.requests.at(-1).path).toBe('/mcp/v2');
});

test('only an admin binds a credential or a private address, and nobody names a command', async () => {
  const secret = 'the-token-of-the-crm';
  const { as } = await openStudio({ env: { A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ crm: secret }) } });
  const [ada, root] = [await as('ada'), await as('root', ADMIN)];
  const mock = await mockServer();
  const body = await register(root, mock, { auth_type: 'bearer', credential_ref: 'crm' });
  expect(new Set(mock.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${secret}`]));
  const answers = [
    ada.post(M, body),
    ada.post(M, { server_code: 'crm', name: 'CRM', endpoint: mock.url }),
    root.post(M, body),
    root.post(M, { ...body, server_code: 'desk' }),
    root.post(M, { ...body, server_code: 'other', credential_ref: 'none' }),
    root.post(M, { ...body, server_code: 'other', command: 'true' }),
  ];
  expect(await Promise.all(answers.map(codeOf))).toEqual([
    '403 AUTH_FORBIDDEN',
    '400 MCP_INVALID_CONFIG',
    '409 MCP_SERVER_ALREADY_EXISTS',
    '409 MCP_SERVER_ALREADY_EXISTS',
    '503 MCP_CREDENTIAL_NOT_FOUND',
    '400 VALIDATION_FAILED',
  ]);
});
