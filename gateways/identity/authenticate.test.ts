import { once } from 'node:events';
import { createServer } from 'node:http';
import { decodeJwt, exportJWK, exportSPKI, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createAuthenticator } from './authenticate.ts';
import { signToken } from './sign-token.ts';

const secret = 'a secret that is long enough for HS256';
const inAnHour = () => Math.floor(Date.now() / 1000) + 3600;

const sign = (claims, key = Buffer.from(secret), header = { alg: 'HS256' }) =>
  new SignJWT({ exp: inAnHour(), ...claims }).setProtectedHeader(header).sign(key);

const withHeader = (options, authorization) => createAuthenticator(options)({ headers: { authorization } });
const withToken = async (options, token) => withHeader(options, `Bearer ${await token}`);

const accepted = (principal) => ({ ok: true, value: { roles: [], scopes: [], attributes: {}, ...principal } });
const refused = (code, text = '') => ({ ok: false, refusal: { code, message: expect.stringContaining(text) } });
const invalidToken = (text) => refused('AUTH_INVALID_TOKEN', text);

/** An issuer on loopback. `answer` can be replaced to make it fail. */
async function startIssuer(alg = 'ES256') {
  const { publicKey, privateKey } = await generateKeyPair(alg);
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'one' }];
  const server = createServer((_req, res) => issuer.answer(res)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const issuer = {
    jwksUrl: `http://127.0.0.1:${server.address().port}/keys`,
    publicKey,
    answer: (res) => res.end(JSON.stringify({ keys })),
    sign: (claims, kid = 'one') => sign(claims, privateKey, { alg, kid }),
  };
  return issuer;
}

describe('a secret', () => {
  test('a signed token gives back its user, roles, scopes and tenant', async () => {
    const signer = { secret, issuer: 'us', audience: ['refold'] };
    const grant = { id: 'ada', roles: ['admin'], scopes: ['orders:write', 'orders:read'], tenant: 'acme' };
    expect(await withToken(signer, signToken(signer, grant))).toEqual(accepted(grant));
  });

  test('a token lasts a day unless told otherwise, and is refused once it has expired', async () => {
    const grant = { id: 'ada', roles: [], scopes: [] };
    const { iat, exp } = decodeJwt(await signToken({ secret }, grant));
    expect(exp - iat).toBe(86_400);
    const expired = signToken({ secret }, { ...grant, lifetimeSeconds: -1 });
    expect(await withToken({ secret }, expired)).toEqual(invalidToken('expired'));
  });

  test('a token that was accepted a moment ago is refused as it expires', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const [authenticate, exp] = [createAuthenticator({ secret }), inAnHour()];
    const request = { headers: { authorization: `Bearer ${await sign({ sub: 'ada', exp })}` } };
    vi.setSystemTime(exp * 1000 - 1);
    for (const _ of [1, 2]) expect(await authenticate(request)).toEqual(accepted({ id: 'ada' }));
    vi.setSystemTime(exp * 1000);
    expect(await authenticate(request)).toEqual(invalidToken('expired'));
  });

  test('no token is signed that a server would refuse', async () => {
    await expect(signToken({ secret }, { id: 'refold:app', roles: [], scopes: [] })).rejects.toThrow('"refold:"');
  });

  test.each([
    ['another secret', () => sign({ sub: 'ada' }, Buffer.from(`${secret}!`)), 'signature'],
    ['another algorithm', () => sign({ sub: 'ada' }, Buffer.from(secret), { alg: 'HS512' }), 'algorithm'],
    ['no signature', () => new UnsecuredJWT({ sub: 'ada', exp: inAnHour() }).encode(), 'algorithm'],
    ['no expiry', () => sign({ sub: 'ada', exp: undefined }), 'exp'],
    ['a start in the future', () => sign({ sub: 'ada', nbf: inAnHour() }), 'nbf'],
    ['no structure', () => 'nonsense', 'not valid'],
  ])('a token with %s is refused', async (_name, token, cause) => {
    expect(await withToken({ secret }, token())).toEqual(invalidToken(cause));
  });

  test.each([
    [{ iss: 'them', aud: 'refold' }, 'iss'],
    [{ aud: 'refold' }, 'iss'],
    [{ iss: 'us', aud: 'another' }, 'aud'],
    [{ iss: 'us' }, 'aud'],
  ])('the issuer and the audience are checked when set: %j', async (claims, cause) => {
    const token = sign({ sub: 'ada', ...claims });
    expect(await withToken({ secret, issuer: 'us', audience: ['refold'] }, token)).toEqual(invalidToken(cause));
    expect(await withToken({ secret }, token)).toEqual(accepted({ id: 'ada' }));
  });
});

describe('claims', () => {
  test.each([
    [{ user_id: 42 }, { id: '42' }],
    [{ sub: 'ada', user_id: 42 }, { id: 'ada' }],
    [
      { sub: 'ada', scope: 'a  b' },
      { id: 'ada', scopes: ['a', 'b'] },
    ],
    [
      { sub: 'ada', roles: 'team admin' },
      { id: 'ada', roles: ['team admin'] },
    ],
    [
      { sub: 'ada', tenant: 7, attributes: { vip: true } },
      { id: 'ada', tenant: '7' },
    ],
  ])('%j name %j', async (claims, principal) => {
    expect(await withToken({ secret }, sign(claims))).toEqual(accepted(principal));
  });

  test.each([
    ['no user', {}, 'sub or user_id'],
    ['a reserved id', { sub: 'refold:app' }, 'sub'],
    ['a reserved user_id', { user_id: 'refold:app' }, 'user_id'],
    ['an id too long', { sub: 'a'.repeat(256) }, 'sub'],
    ['a control character', { sub: 'a\0b' }, 'sub'],
    ['a number too large to be exact', { user_id: 2 ** 53 }, 'user_id'],
    ['an empty tenant', { sub: 'ada', roles: ['admin'], tenant: '' }, 'tenant'],
    ['roles that are not names', { sub: 'ada', roles: { admin: true } }, 'roles'],
    ['too many scopes', { sub: 'ada', scope: 'a '.repeat(257) }, 'scope'],
  ])('a token with %s is refused', async (_name, claims, cause) => {
    expect(await withToken({ secret }, sign(claims))).toEqual(invalidToken(cause));
  });
});

describe('the header', () => {
  const anonymous = { id: 'dev', roles: ['admin'], scopes: ['*'], attributes: {} };

  test('its absence is refused, unless there is an anonymous user', async () => {
    expect(await withHeader({ secret }, undefined)).toEqual(refused('AUTH_MISSING_TOKEN'));
    expect(await withHeader({ anonymous }, undefined)).toEqual(accepted(anonymous));
  });

  test.each(['', 'Bearer', 'Bearer nonsense', 'Basic YTpi'])('%j never falls back to that user', async (header) => {
    expect(await withHeader({ secret, anonymous }, header)).toEqual(invalidToken());
  });

  test('a server with no key believes no token', async () => {
    expect(await withToken({ anonymous }, sign({ sub: 'ada' }))).toEqual(invalidToken('no key'));
  });

  test('the scheme may be in any case', async () => {
    expect(await withHeader({ secret }, `bearer ${await sign({ sub: 'ada' })}`)).toEqual(accepted({ id: 'ada' }));
  });
});

describe('a key set', () => {
  test.each(['RS256', 'ES256', 'EdDSA'])('verifies %s, beside a secret', async (alg) => {
    const issuer = await startIssuer(alg);
    const options = { secret, jwksUrl: issuer.jwksUrl };
    expect(await withToken(options, issuer.sign({ sub: 'ada' }))).toEqual(accepted({ id: 'ada' }));
    expect(await withToken(options, sign({ sub: 'bob' }))).toEqual(accepted({ id: 'bob' }));
  });

  test("refuses an unknown key, another issuer's key, and its own public key used as a secret", async () => {
    const [issuer, other] = [await startIssuer(), await startIssuer()];
    const options = { jwksUrl: issuer.jwksUrl };
    const publicAsSecret = Buffer.from(await exportSPKI(issuer.publicKey));
    expect(await withToken(options, issuer.sign({ sub: 'ada' }, 'two'))).toEqual(invalidToken('key'));
    expect(await withToken(options, other.sign({ sub: 'ada' }))).toEqual(invalidToken('signature'));
    expect(await withToken(options, sign({ sub: 'ada' }, publicAsSecret))).toEqual(invalidToken('algorithm'));
  });

  test.each([
    ['drops the connection', (res) => res.destroy()],
    ['answers 500', (res) => res.writeHead(500).end()],
    ['answers with a page', (res) => res.end('<html>')],
  ])('one that %s is an outage, which ends when it is back', async (_name, failure) => {
    const issuer = await startIssuer();
    const authenticate = createAuthenticator({ jwksUrl: issuer.jwksUrl });
    const request = { headers: { authorization: `Bearer ${await issuer.sign({ sub: 'ada' })}` } };
    const healthy = issuer.answer;
    issuer.answer = failure;
    expect(await authenticate(request)).toEqual(refused('SERVICE_UNAVAILABLE', 'JWT_JWKS_URL'));
    issuer.answer = healthy;
    expect(await authenticate(request)).toEqual(accepted({ id: 'ada' }));
  });
});
