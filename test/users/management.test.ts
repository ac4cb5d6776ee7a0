import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { token } from '../harness/server.ts';
import { desk, details, hashesIn, outcome, PASSWORD, wholeLog } from './desk.ts';

const FORBIDDEN = [403, 'AUTH_FORBIDDEN'];
const NOT_FOUND = [404, 'USER_NOT_FOUND'];
const REVOKED = [401, 'AUTH_INVALID_TOKEN'];

function captureLog() {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  return () => write.mock.calls.map(([line]) => line).join('');
}

test('an admin adds, lists, changes and deletes users, and a rename or a deletion frees the name', async () => {
  const { root, user, login, register } = await desk();
  const created = await root('POST', '/api/users', details('ada', { roles: ['clerk'], scopes: ['pay', 'pay'] }));
  const { id, created_at } = created.body.data;
  const ada = { id, username: 'ada', email: 'ada@example.com', tenant: null, roles: ['clerk'], scopes: ['pay'] };
  expect([created.status, created.body.data]).toEqual([201, { ...ada, created_at, updated_at: created_at }]);
  const bob = await user('bob');
  const first = (await root('GET', '/api/users?limit=1')).body;
  const second = (await root('GET', `/api/users?limit=1&cursor=${first.next_cursor}`)).body;
  expect([first.data[0].id, second.data, second.next_cursor]).toEqual([bob.id, [created.body.data], null]);

  expect(outcome(await bob.call('PUT', bob.path, details('ADA')))).toEqual([409, 'USER_ALREADY_EXISTS']);
  expect((await bob.call('PUT', bob.path, { username: 'Bob' })).body.data.username).toBe('Bob');
  expect((await register('bob')).status).toBe(409);
  const renamed = (await bob.call('PUT', bob.path, { username: 'robert', email: 'r@example.com' })).body.data;
  expect([(await login('bob')).status, (await login('robert')).status]).toEqual([401, 200]);
  expect((await bob.call('PUT', bob.path, { role: 'admin' })).status).toBe(400);

  for (const _ of ['once', 'again']) expect((await root('DELETE', `/api/users/${id}`)).body.data).toEqual({ id });
  expect((await root('GET', '/api/users')).body.data).toEqual([renamed]);
  for (const gone of [id, 'root', 'refold:open-changes', '%00']) {
    expect(outcome(await root('GET', `/api/users/${gone}`))).toEqual(NOT_FOUND);
    expect(outcome(await root('PUT', `/api/users/${gone}`, { roles: [] }))).toEqual(NOT_FOUND);
  }
  expect([(await register('bob')).status, (await register('ada')).status]).toEqual([201, 201]);
});

test.each(['true', 'false'])('with RBAC_ENABLE=%s a member changes only their own details', async (RBAC_ENABLE) => {
  const { user, root } = await desk({ RBAC_ENABLE });
  const [ada, bob] = [await user('ada', { scopes: ['*'] }), await user('bob')];
  const before = (await root('GET', '/api/users')).body.data;
  const forbidden = [
    ['GET', '/api/users'],
    ['POST', '/api/users', details('eve')],
    ['GET', bob.path],
    ['GET', `/api/users/usr_${'0'.repeat(32)}`],
    ['PUT', bob.path, { password: 'mine now' }],
    ['DELETE', bob.path],
    ['DELETE', ada.path],
    ['PUT', ada.path, { roles: ['admin'] }],
    ['PUT', ada.path, details('eve', { scopes: [] })],
    ['PUT', ada.path, { tenant: 'acme' }],
  ];
  for (const request of forbidden) expect(outcome(await ada.call(...request)), request.join(' ')).toEqual(FORBIDDEN);
  expect((await root('GET', '/api/users')).body.data).toEqual(before);
  expect((await ada.call('PUT', ada.path, { email: 'new@example.com' })).status).toBe(200);
  expect((await ada.call('GET', ada.path)).body.data).toMatchObject({ email: 'new@example.com', scopes: ['*'] });
});

test("a tenant's admin stays within the tenant, and makes no global admin", async () => {
  const { user, login, as, principalOf } = await desk();
  const boss = await user('boss', { roles: ['admin'], tenant: 'acme' });
  for (const outsider of [await user('free'), await user('rival', { tenant: 'globex' })]) {
    for (const [method, body] of [['GET'], ['PUT', { password: 'mine now' }], ['DELETE']]) {
      expect(outcome(await boss.call(method, outsider.path, body))).toEqual(NOT_FOUND);
    }
  }
  for (const tenant of [null, 'globex']) {
    expect(outcome(await boss.call('POST', '/api/users', details('eve', { tenant })))).toEqual(FORBIDDEN);
    expect((await boss.call('PUT', boss.path, { tenant })).status).toBe(400);
  }
  await boss.call('POST', '/api/users', details('deputy', { roles: ['admin'] }));
  const deputy = (await login('deputy')).body.data.token;
  expect(await principalOf(deputy)).toMatchObject({ roles: ['admin'], tenant: 'acme' });
  expect((await as(deputy)('GET', '/api/users')).body.data.map(({ username }) => username)).toEqual(['deputy', 'boss']);
  expect(outcome(await as(await token(boss.id, { tenant: 'globex' }))('GET', '/api/users'))).toEqual(REVOKED);
});

test("grants add to a token's own, and count at once in another runtime", async () => {
  const one = await desk();
  const other = await desk(one.env);
  const ada = await one.user('ada');
  const listStatus = async () => (await other.as(ada.token)('GET', '/api/users')).status;
  expect(await listStatus()).toBe(403);
  await one.root('PUT', ada.path, { roles: ['admin'], scopes: ['pay'] });
  expect(await listStatus()).toBe(200);
  const minted = await token(ada.id, { roles: ['clerk'], scopes: ['read'] });
  expect(await other.principalOf(minted)).toMatchObject({ roles: ['clerk', 'admin'], scopes: ['read', 'pay'] });
  expect((await one.root('PUT', ada.path, { roles: [] })).body.data).toMatchObject({ roles: [], scopes: ['pay'] });
  expect(await listStatus()).toBe(403);
});

test("an outside issuer's user needs no registration, and gains nothing from a namesake", async () => {
  const { user, principalOf } = await desk();
  await user('ada', { roles: ['admin'] });
  expect(await principalOf(await token('ada'))).toEqual({ id: 'ada', roles: [], scopes: [], attributes: {} });
});

test('tokens end with a change of password, with the user, and with the store', async () => {
  const one = await desk();
  const [other, elsewhere] = [await desk(one.env), await desk()];
  const ada = await one.user('ada');
  const check = async (bearer, { as } = other) => outcome(await as(bearer)('GET', '/api/protected'));
  const older = [ada.token, await token(ada.id)];
  for (const bearer of older) expect(await check(bearer)).toEqual([200, 'OK']);
  await ada.call('PUT', ada.path, { password: 'another one' });
  for (const bearer of older) expect(await check(bearer)).toEqual(REVOKED);
  expect((await other.login('ada')).status).toBe(401);
  const newer = (await other.login('ada', 'another one')).body.data.token;
  expect([await check(newer), await check(newer, elsewhere)]).toEqual([[200, 'OK'], REVOKED]);
  await expect.poll(async () => check(await token(ada.id))).toEqual([200, 'OK']);
  await one.root('DELETE', ada.path);
  await one.register('ada', { password: 'another one' });
  for (const bearer of [newer, await token(ada.id)]) expect(await check(bearer)).toEqual(REVOKED);
});

test('changes that two runtimes make to one user at once all succeed, and leave one password', async () => {
  const one = await desk();
  const servers = [one, await desk(one.env)];
  const { path } = await one.user('ada');
  const changes = [0, 1, 2, 3, 4, 5].map((n) =>
    servers[n % 2].root('PUT', path, { username: `ada${n}`, password: `for ada${n}` }),
  );
  for (const { status } of await Promise.all(changes)) expect(status).toBe(200);
  const { username } = (await one.root('GET', path)).body.data;
  expect((await one.login(username, `for ${username}`)).status).toBe(200);
  expect(hashesIn(await wholeLog(one.env.EVENT_STORE_URL))).toHaveLength(1);
});

test('the bootstrap admin is promoted only at a start', async () => {
  const log = captureLog();
  const first = await desk({ RBAC_BOOTSTRAP_ADMIN_USERNAME: 'ADA', LOG_LEVEL: 'warn' });
  expect(log()).toMatch(/RBAC_BOOTSTRAP_ADMIN_USERNAME names no user.*refold user add/);
  const ada = await first.user('ada', { roles: ['clerk'] });
  expect(outcome(await ada.call('GET', '/api/users'))).toEqual(FORBIDDEN);
  for (const _ of ['once', 'again']) await desk(first.env);
  expect((await ada.call('GET', '/api/users')).body.data).toMatchObject([{ roles: ['clerk', 'admin'] }]);
});

test('no password or hash reaches a response, the log or a table, and the store keeps only what is in use', async () => {
  const log = captureLog();
  const { env, user, root, login, register, runtime } = await desk({ LOG_LEVEL: 'debug' });
  const url = env.EVENT_STORE_URL;
  const folder = dirname(url.slice('sqlite:'.length));
  const ada = await user('adalovelace');
  const [oldHash] = hashesIn(await wholeLog(url));
  const responses = [
    await ada.call('PUT', ada.path, details('countess', { password: `new ${PASSWORD}` })),
    await register('adalovelace', { email: 'not an address' }),
    await register('countess'),
    await register('bob', { password: PASSWORD.repeat(9) }),
    await login('countess'),
    await login('countess', `new ${PASSWORD}`),
    await root('GET', ada.path),
    await root('GET', '/api/users'),
  ];
  const events = await wholeLog(url);
  const [newHash, ...more] = hashesIn(events);
  expect([newHash === oldHash, more]).toEqual([false, []]);
  expect(hashesIn(events.filter(({ stream }) => stream !== `password-${ada.id}`))).toEqual([]);
  expect(JSON.stringify(events)).not.toContain(PASSWORD);

  const tables = new Sqlite(join(folder, 'read.db'), { readonly: true });
  const names = tables.prepare("select name from sqlite_master where type = 'table'").pluck().all();
  const rows = JSON.stringify(names.map((name) => tables.prepare(`select * from "${name}"`).all()));
  tables.close();
  expect(rows).toContain('countess');
  expect([rows, log(), ...responses.map(({ text }) => text)].join()).not.toMatch(/horse|argon2/);

  await root('DELETE', ada.path);
  const left = await wholeLog(url);
  expect(left.filter(({ stream }) => stream === `user-${ada.id}`).map(({ event }) => event.type)).toEqual([
    'UserDeleted',
  ]);
  expect(JSON.stringify(left)).not.toMatch(/adalovelace|countess|argon2/);
  await runtime.stop();
  for (const file of readdirSync(folder).filter((name) => name.startsWith('events'))) {
    expect(readFileSync(join(folder, file), 'latin1').match(/adalovelace|countess|argon2/)?.[0], file).toBeUndefined();
  }
});

test('a body that is not JSON is not quoted, since it may hold a password', async () => {
  const { api } = await desk();
  const { status, text } = await api('POST', '/auth/login', { body: '{"username":"ada","password":hunter2}' });
  expect(status).toBe(400);
  expect(text).not.toContain('hunter2');
});
