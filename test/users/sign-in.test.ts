import { decodeJwt } from 'jose';
import { describe, expect, test } from 'vitest';
import { Attempts, networkOf } from '../../gateways/identity/attempts.ts';
import { createHasher, MAX_HASHING, MAX_WAITING } from '../../src/accounts/hasher.ts';
import { lacks, scratchDatabase } from '../harness/databases.ts';
import { desk, details, outcome, PASSWORD } from './desk.ts';

const statuses = async (requests) => (await Promise.all(requests)).map(({ status }) => status).sort();
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test('a user registers, logs in under any case, and runs an agent as a plain member', async () => {
  const { register, login, as, principalOf } = await desk();
  const wishes = { roles: ['admin'], scopes: ['*'], tenant: 'acme', id: 'root', user_id: 'root', userId: 'root' };
  const { status, body } = await register('Ada', wishes);
  expect([status, body.data]).toEqual([201, { user_id: expect.stringMatching(/^usr_[0-9a-f]{32}$/), username: 'Ada' }]);
  const id = body.data.user_id;
  const { token } = (await login('aDA')).body.data;
  const claims = decodeJwt(token);
  expect([claims.user_id, claims.exp - claims.iat, claims.roles, claims.scope]).toEqual([
    id,
    86_400,
    undefined,
    undefined,
  ]);
  expect((await as(token)('GET', '/api/protected')).body.data.user_id).toBe(id);
  expect(await principalOf(token)).toEqual({ id, roles: [], scopes: [], attributes: {} });
  expect(outcome(await register('ADA'))).toEqual([409, 'USER_ALREADY_EXISTS']);
});

test('a login token fits the issuer and the audience that the server asks for', async () => {
  const { register, login, as } = await desk({ JWT_ISSUER: 'us', JWT_AUDIENCE: 'refold' });
  await register('ada');
  expect((await as((await login('ada')).body.data.token)('GET', '/api/protected')).status).toBe(200);
});

test('registration is closed by default, login needs a secret, and both say what to do', async () => {
  const { register, login } = await desk({ AUTH_REGISTRATION: '', JWT_SECRET: '' });
  const [registered, loggedIn] = [await register('ada'), await login('ada')];
  expect([registered.status, registered.body.message]).toEqual([403, expect.stringContaining('refold user add')]);
  expect([loggedIn.status, loggedIn.body.message]).toEqual([503, expect.stringContaining('JWT_SECRET')]);
});

test('a bad field is named, and a password may be in any script and any composition', async () => {
  const { register, login } = await desk();
  const bad = {
    username: ['ab', 'a'.repeat(33), 'a b c', 'adä', 'ada\n', 7, undefined],
    email: ['nobody', 'a\0@example.com', null],
    password: ['short', 'p'.repeat(73), 'half a \ud83d', '🔑'.repeat(5), 123_456],
  };
  for (const [field, values] of Object.entries(bad)) {
    for (const value of values) {
      const { status, body } = await register('ada', { [field]: value });
      expect([status, body.data.map((problem) => problem.field)]).toEqual([400, [field]]);
    }
  }
  await register('ada', { password: `caf\u00e9\0${'🔑'.repeat(60)}` });
  expect((await login('ada', `cafe\u0301\0${'🔑'.repeat(60)}`)).status).toBe(200);
  expect((await login('ada', `caf\u00e9\0${'🔑'.repeat(59)}`)).status).toBe(401);
});

test('an unknown user and a wrong password get the same answer', async () => {
  const { register, login } = await desk();
  await register('ada');
  const answers = await Promise.all(['ada', 'bob', '\0 no name'].map((name) => login(name, 'a guess')));
  const [first, ...rest] = answers.map(({ status, body }) => ({ status, ...body, trace_id: '' }));
  expect(first).toMatchObject({ status: 401, code: 'AUTH_INVALID_CREDENTIALS' });
  expect(rest).toEqual([first, first]);
});

describe.each(['sqlite', 'postgres'])('two runtimes on %s', (kind) => {
  test.skipIf(kind === 'postgres' && lacks(kind))('give a name to exactly one of many who ask at once', async () => {
    const one = await desk(kind === 'postgres' ? { EVENT_STORE_URL: await scratchDatabase(kind) } : {});
    const servers = [one, await desk(one.env)];
    const spellings = ['ada', 'ADA', 'Ada', 'aDa'];
    const answers = await Promise.all(
      times(12, (n) => servers[n % 2].register(spellings[n % 4], { password: `secret ${n}` })),
    );
    expect(await statuses(answers)).toEqual([201, ...times(11, () => 409)]);
    const winner = answers.findIndex(({ status }) => status === 201);
    for (const { login } of servers) expect((await login('ada', `secret ${winner}`)).status).toBe(200);

    const others = await Promise.all(times(4, (n) => one.user(`user${n}`)));
    const renames = others.map(({ path }, n) => servers[n % 2].root('PUT', path, { username: n % 2 ? 'bob' : 'BOB' }));
    expect(await statuses(renames)).toEqual([200, 409, 409, 409]);
    const names = (await one.root('GET', '/api/users')).body.data.map(({ username }) => username.toLowerCase());
    expect([names.length, new Set(names).size]).toEqual([5, 5]);
  });
});

describe('limits', () => {
  test('a burst of guesses at one name gets only its share, and locks no other name', async () => {
    const { register, login } = await desk({ AUTH_LOGIN_ATTEMPTS: '3' });
    await Promise.all([register('ada'), register('bob')]);
    const guesses = times(12, (n) => login(n % 2 ? 'ADA' : 'ada', `guess ${n}`));
    expect(await statuses(guesses)).toEqual([...times(3, () => 401), ...times(9, () => 429)]);
    const locked = await login('ada');
    expect(outcome(locked)).toEqual([429, 'RATE_LIMITED']);
    expect(Number(locked.headers.get('retry-after'))).toSatisfy((seconds) => seconds >= 1 && seconds <= 300);
    for (let count = 0; count < 5; count++) expect((await login('bob')).status).toBe(200);
  });

  test('one address may try only so many names, and register only so many, whatever it says it forwards', async () => {
    const { api } = await desk({ AUTH_LOGIN_ATTEMPTS: '1' });
    const send = (path) => (n) =>
      api('POST', path, { body: details(`user${n}`), headers: { 'x-forwarded-for': `192.0.2.${n}` } });
    expect(await statuses(times(7, send('/auth/login')))).toEqual([...times(5, () => 401), 429, 429]);
    expect(await statuses(times(7, send('/auth/register')))).toEqual([...times(5, () => 201), 429, 429]);
  });

  test('a lock ends with its window, however often it is tried meanwhile', async () => {
    const attempts = new Attempts({ attempts: 1, windowMs: 50 });
    await attempts.logIn('ada', '', async () => ({ ok: false, refusal: { code: 'AUTH_INVALID_CREDENTIALS' } }));
    await expect.poll(() => attempts.logIn('ada', '', async () => ({ ok: true }))).toEqual({ ok: true });
  });

  test('an IPv6 subscriber is one address', () => {
    const same = ['2001:db8::1', '2001:DB8:0:0:1:2:3:4', '2001:0db8::ffff:0:0:1'].map(networkOf);
    expect(new Set(same).size).toBe(1);
    expect(networkOf('2001:db8:0:1::1')).not.toBe(same[0]);
    expect(networkOf('::ffff:192.0.2.1')).toBe('192.0.2.1');
  });

  test('only a few passwords are hashed at once, and only so many wait', async () => {
    const held = [];
    const hasher = createHasher(async () => ({ hash: () => new Promise((resolve) => held.push(resolve)) }));
    const accepted = times(MAX_HASHING + MAX_WAITING, () => hasher.hash(PASSWORD));
    expect((await hasher.hash(PASSWORD)).refusal).toMatchObject({ code: 'SERVICE_UNAVAILABLE', retryAfterSeconds: 1 });
    for (const [index, hashed] of accepted.entries()) {
      await new Promise(setImmediate);
      expect(held.length).toBe(Math.min(index + MAX_HASHING, accepted.length));
      held[index]('hash');
      expect(await hashed).toEqual({ ok: true, value: 'hash' });
    }
  });

  test('an unknown user is checked against a hash of the same kind and cost', async () => {
    const argon2 = await import('@node-rs/argon2');
    const costs = [];
    const verify = (hash, password) => costs.push(argon2.parseOptions(hash)) && argon2.verify(hash, password);
    const hasher = createHasher(async () => ({ hash: argon2.hash, verify }));
    const { value: hash } = await hasher.hash(PASSWORD);
    expect(hash).toMatch(/^\$argon2id\$/);
    expect(
      [await hasher.verify(hash, PASSWORD), await hasher.verify(undefined, PASSWORD)].map(({ value }) => value),
    ).toEqual([true, false]);
    expect(costs).toEqual([argon2.parseOptions(hash), argon2.parseOptions(hash)]);
  });
});
