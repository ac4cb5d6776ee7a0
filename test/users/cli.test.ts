import { expect, test } from 'vitest';
import { expectMistake, project, WORKSHOP } from '../cli/refold.ts';
import { lacks, scratchDatabase } from '../harness/databases.ts';
import { details, PASSWORD } from './desk.ts';

test('dev lets users register and log in with no settings, and user add works beside it', async () => {
  const { listening, refold } = project({ 'app.ts': WORKSHOP });
  const { api } = await listening(['dev', 'app.ts']);
  const login = async (username) => (await api('POST', '/auth/login', { body: details(username) })).body.data.token;
  expect((await api('POST', '/auth/register', { body: details('ada') })).status).toBe(201);
  expect((await api('GET', '/api/users', { token: await login('ada') })).status).toBe(403);

  const grants = ['--role', 'admin', '--scope', 'pay', '--json'];
  const added = await refold(['user', 'add', 'boss', ...grants], { input: `\uFEFF${PASSWORD}\r\n\r\n` });
  const boss = { username: 'boss', email: null, roles: ['admin'], scopes: ['pay'] };
  expect([added.code, added.stderr, JSON.parse(added.stdout)]).toEqual([0, '', { id: expect.any(String), ...boss }]);
  expect((await api('GET', '/api/users', { token: await login('boss') })).body.data).toMatchObject([boss, {}]);
  expectMistake(await refold(['user', 'add', 'ADA', '--password', PASSWORD]), /taken/);
});

test('user add refuses a bad name or a missing password before it makes a store', async () => {
  const { refold, has } = project();
  expectMistake(await refold(['user', 'add', 'a', '--scope', 'a b']), /username: must be 3 to 32.*scope/);
  expectMistake(await refold(['user', 'add', 'ada']), /No password/);
  expect(has('.refold')).toBe(false);
});

test('serve keeps registration closed, and believes only as many proxies as it is told of', async () => {
  const { listening } = project({ 'app.ts': WORKSHOP });
  const env = { JWT_SECRET: 's'.repeat(32), SERVER_TRUSTED_PROXIES: '1', AUTH_LOGIN_ATTEMPTS: '1' };
  const { api } = await listening(['serve', 'app.ts'], env);
  expect((await api('POST', '/auth/register', { body: details('ada') })).status).toBe(403);
  const guess = async (n, client) => {
    const headers = { 'x-forwarded-for': `198.51.100.${n}, ${client}` };
    return (await api('POST', '/auth/login', { body: details(`user${n}`), headers })).status;
  };
  for (const n of [1, 2, 3, 4, 5]) expect(await guess(n, '192.0.2.1')).toBe(401);
  expect([await guess(6, '192.0.2.1'), await guess(7, '192.0.2.2')]).toEqual([429, 401]);
});

test.skipIf(lacks('postgres'))('dev on a database server makes no file, and shows no password', async () => {
  const { listening, has } = project({ 'app.ts': WORKSHOP });
  const url = new URL(await scratchDatabase('postgres'));
  url.password ||= 'not-for-the-banner';
  const { api, seen, prints } = await listening(['dev', 'app.ts'], { EVENT_STORE_URL: url.href });
  expect((await api('POST', '/auth/register', { body: details('ada') })).status).toBe(201);
  for (const label of ['Store ', 'Tables']) await prints(`${label}  postgres://${url.host}${url.pathname}\n`);
  expect(seen.stdout + seen.stderr).not.toContain(url.password);
  expect([has('.refold'), has('postgres:')]).toEqual([false, false]);
});
