import { describe, expect, test, vi } from 'vitest';
import { DEFAULT_LIMITS } from '../../aggregates/limits.ts';
import { ok } from '../../aggregates/refusal.ts';
import { StoreUnavailable } from '../../commands/ports.ts';
import { GATEWAYS } from '../../gateways/http/exposure.ts';
import { createAuthenticator } from '../../gateways/identity/authenticate.ts';
import { createRouter, createServerApp } from '../../gateways/router.ts';
import { listen, send } from './raw-http.ts';

const PAGE = 'https://shop.example';
const FOREIGN = 'https://other.example';
const anonymous = { id: 'dev', roles: [], scopes: [], attributes: {} };

/** The router alone, over a list that a test can make fail or fall behind. */
async function serveRouter({ listRuns = async () => ok({ rows: [], nextCursor: null, stale: false }), ...rest } = {}) {
  const logger = { debug: vi.fn(), error: vi.fn() };
  const router = createRouter({
    context: { limits: DEFAULT_LIMITS },
    tables: { listRuns },
    logger,
    authenticate: createAuthenticator({ anonymous }),
    mcp: { allowedHosts: [] },
    corsOrigins: [PAGE],
    loopbackOnly: false,
    exposed: GATEWAYS,
    closing: new AbortController().signal,
    ...rest,
  });
  const url = await listen(createServerApp(router));
  return { url, logger, call: (headers, method) => send(`${url}/api/runs`, { headers, method }) };
}

test('a sane trace id is echoed, and any other replaced', async () => {
  const { call } = await serveRouter();
  expect(await call({ 'x-trace-id': 'abc-1' })).toMatchObject({
    headers: { 'x-trace-id': 'abc-1' },
    body: { trace_id: 'abc-1' },
  });
  for (const sent of ['', 'two words', 'x'.repeat(129)]) {
    const { headers, body } = await call({ 'x-trace-id': sent });
    expect(body.trace_id).toMatch(/^[0-9a-f]{24}$/);
    expect(headers['x-trace-id']).toBe(body.trace_id);
  }
});

test('an answer is not cached or sniffed, and does not name the framework', async () => {
  const { headers } = await (await serveRouter()).call();
  expect(headers).toMatchObject({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
  expect(headers).not.toHaveProperty('x-powered-by');
});

describe('CORS', () => {
  const preflight = { 'access-control-request-method': 'POST', 'access-control-request-headers': 'authorization' };
  const needingTokens = { authenticate: createAuthenticator({ secret: 'secret' }) };

  test('a listed origin needs no token for its preflight, and can read a refusal', async () => {
    const { call } = await serveRouter(needingTokens);
    expect(await call({ origin: PAGE, ...preflight }, 'OPTIONS')).toMatchObject({
      status: 204,
      headers: { 'access-control-allow-origin': PAGE, 'access-control-allow-headers': 'authorization' },
    });
    expect(await call({ origin: PAGE })).toMatchObject({
      status: 401,
      headers: { 'access-control-allow-origin': PAGE, 'access-control-expose-headers': expect.stringMatching(/Trace/) },
    });
  });

  test('a page may put, delete and send an idempotency key, and may read what the answers add', async () => {
    const { url, call } = await serveRouter();
    const asked = { origin: PAGE, 'access-control-request-headers': 'idempotency-key,x-trace-id' };
    for (const [method, path] of [
      ['PUT', '/api/users/u'],
      ['DELETE', '/api/threads/t'],
      ['POST', '/api/runs'],
    ]) {
      const { headers } = await send(url + path, {
        method: 'OPTIONS',
        headers: { ...asked, 'access-control-request-method': method },
      });
      expect(headers['access-control-allow-methods']).toContain(method);
      expect(headers['access-control-allow-headers']).toBe('idempotency-key,x-trace-id');
    }
    const exposed = (await call({ origin: PAGE })).headers['access-control-expose-headers'];
    expect(exposed.split(',')).toEqual(expect.arrayContaining(['Retry-After', 'X-Run-ID']));
  });

  test.each([[[PAGE]], [[]]])('with the list %j, another origin is allowed nothing', async (corsOrigins) => {
    const { call } = await serveRouter({ corsOrigins });
    for (const method of ['OPTIONS', 'GET']) {
      const { headers } = await call({ origin: FOREIGN, ...preflight }, method);
      expect(headers).not.toHaveProperty('access-control-allow-origin');
    }
  });
});

describe('a server for loopback only', () => {
  const forbidden = (text) => ({ status: 403, body: { code: 'AUTH_FORBIDDEN', message: expect.stringMatching(text) } });

  test('takes only a loopback Host', async () => {
    const { call } = await serveRouter({ loopbackOnly: true });
    for (const host of ['localhost', 'LOCALHOST:8080', '127.0.0.1:8080', '[::1]:8080']) {
      expect((await call({ host })).status, host).toBe(200);
    }
    for (const host of ['other.example', 'localhost.other.example', '127.0.0.1.other.example:8080']) {
      expect(await call({ host, 'x-forwarded-host': 'localhost' }), host).toMatchObject(forbidden(/Host/));
    }
  });

  test('takes only its own Origin or a listed one', async () => {
    const { url, call } = await serveRouter({ loopbackOnly: true });
    for (const origin of [url, PAGE]) expect((await call({ origin })).status, origin).toBe(200);
    for (const origin of [FOREIGN, 'null', 'http://127.0.0.1:1']) {
      expect(await call({ origin }, 'POST'), origin).toMatchObject(forbidden(/CORS_ORIGINS/));
    }
  });

  test('any other server takes any Host', async () => {
    expect((await (await serveRouter()).call({ host: 'agents.example' })).status).toBe(200);
  });
});

describe('trouble behind a route', () => {
  test('a list that is behind says so', async () => {
    const { call } = await serveRouter({ listRuns: async () => ok({ rows: [], nextCursor: null, stale: true }) });
    expect((await call()).body).toMatchObject({ data: [], next_cursor: null, stale: true });
  });

  test('an unavailable store is 503, with its message', async () => {
    const { call } = await serveRouter({ listRuns: () => Promise.reject(new StoreUnavailable('The disk is full.')) });
    expect(await call()).toMatchObject({
      status: 503,
      body: { code: 'SERVICE_UNAVAILABLE', message: 'The disk is full.', data: null },
    });
  });

  test.each(['listRuns', 'authenticate'])('a throw in %s is logged, and tells the client nothing', async (part) => {
    const error = Object.assign(new Error('the password is hunter2'), { status: 400 });
    const { call, logger } = await serveRouter({ [part]: () => Promise.reject(error) });
    const { status, body } = await call();
    expect([status, body.code]).toEqual([500, 'INTERNAL_ERROR']);
    expect(JSON.stringify(body)).not.toContain('hunter2');
    expect(logger.error.mock.calls).toMatchObject([[{ err: error, traceId: body.trace_id }, expect.any(String)]]);
  });
});
