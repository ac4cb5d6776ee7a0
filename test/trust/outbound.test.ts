import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { createOutbound } from '../../gateways/outbound/outbound.ts';
import { systemTimers } from '../../src/adapters/system.ts';
import { listener } from '../harness/listener.ts';

function outbound(settings = {}, clock = { monotonicMs: () => 0 }) {
  const made = createOutbound(
    { allow: [], timeoutMs: 10_000, maxBytes: 1000, ...settings },
    { clock, timers: systemTimers },
  );
  onTestFinished(made.close);
  return made;
}

const outcome = (call) =>
  call.then(
    ({ status }) => status,
    (error) => error.reason ?? error.name,
  );
const redirector = (status, location) =>
  listener(({ path }, res) => (path === '/end' ? res.end('end') : res.writeHead(status, { location }).end()));

test("a non-admin's URL does not reach loopback by address or by name, even over an open connection", async () => {
  const { url, requests } = await listener((_request, res) => res.end('hello'));
  const { trusted, guarded } = outbound();
  expect(await (await trusted.fetch(url)).text()).toBe('hello');
  for (const host of ['127.0.0.1', 'localhost', '0x7f.1']) {
    const spelled = url.replace('127.0.0.1', host);
    expect(await outcome(guarded.fetch(spelled))).toBe('forbidden');
    expect(guarded.check(spelled).refusal.message).toContain('OUTBOUND_ALLOW');
  }
  const mapped = url.replace('http://127.0.0.1', 'https://[::ffff:127.0.0.1]');
  expect(await outcome(guarded.fetch(mapped))).toBe('forbidden');
  expect(requests).toHaveLength(1);
  const allowed = outbound({ allow: ['127.0.0.1'] }).guarded;
  expect(allowed.check(url).ok).toBe(true);
  expect(await outcome(allowed.fetch(url.replace('127.0.0.1', 'localhost')))).toBe(200);
});

test("a redirect to another origin is checked as a non-admin's URL, and carries no credentials", async () => {
  const other = await listener();
  const { url } = await redirector(302, other.url);
  const headers = { authorization: 'Bearer x', 'x-api-key': 'y', accept: 'text/plain' };
  expect(await outcome(outbound().trusted.fetch(url, { headers }))).toBe('forbidden');
  expect(other.requests).toEqual([]);
  expect((await outbound({ allow: ['loopback'] }).guarded.fetch(url, { headers })).url).toBe(`${other.url}/`);
  expect(Object.keys(other.requests[0].headers).sort()).toEqual(['accept', 'connection', 'host', 'user-agent']);
});

test('a body follows only a 307 or 308 within its origin', async () => {
  const { fetch } = outbound({ allow: ['loopback'] }).guarded;
  const post = { method: 'POST', body: 'secret', headers: { authorization: 'Bearer x' } };
  const within = await redirector(307, '/end');
  expect(await outcome(fetch(within.url, post))).toBe(200);
  expect(within.requests[1]).toMatchObject(post);
  expect(await outcome(fetch((await redirector(307, `${within.url}/end`)).url, post))).toBe(307);
  expect(await outcome(fetch((await redirector(302, '/end')).url, post))).toBe(302);
  expect(within.requests).toHaveLength(2);
});

test.each([
  ['/again', 'redirects'],
  ['data:,x', 'forbidden'],
  ['http://[', 'forbidden'],
])('a redirect to %s fails', async (location, reason) => {
  expect(await outcome(outbound().trusted.fetch((await redirector(302, location)).url))).toBe(reason);
});

test('a server that hangs, sends too much or answers garbage fails with a reason, and without its path', async () => {
  const answers = {
    '/silent': () => {},
    '/slow': (res) => res.write('a'),
    '/large': (res) => res.write('a'.repeat(1001)),
    '/garbage': (res) => res.socket.end('what?\r\n\r\n'),
    '/odd': (res) => res.writeHead(999).end(),
    '/full': (res) => res.end('a'.repeat(1000)),
    '/empty': (res) => res.writeHead(204).end(),
  };
  const { url } = await listener(({ path }, res) => answers[path](res));
  const { fetch } = outbound().trusted;
  const calls = Object.keys(answers).map((path, n) => outcome(fetch(url + path, n < 2 ? { timeoutMs: 50 } : {})));
  expect(await Promise.all(calls)).toEqual(['timeout', 'timeout', 'too_large', 'unreachable', 'unreachable', 200, 204]);
  await expect(fetch(`${url}/large`)).rejects.toThrow(`${url} sent more than 1000 bytes.`);
});

test('a streamed answer is read as it comes, and giving it up closes the connection', async () => {
  const closed = [];
  const { url } = await listener((_request, res) => closed.push(once(res, 'close')) && res.write('first'));
  const { fetch } = outbound().trusted;
  const caller = new AbortController();
  for (const giveUp of [(reader) => reader.cancel(), () => caller.abort()]) {
    const reader = (await fetch(url, { streamed: true, signal: caller.signal })).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe('first');
    await giveUp(reader);
    await closed.at(-1);
  }
  expect(await outcome(fetch(url, { signal: caller.signal }))).toBe('AbortError');
});

test("failures in a row open one target's breaker, and one probe decides", async () => {
  let [status, nowMs] = [503, 0];
  const { url, requests } = await listener((_request, res) => res.writeHead(status).end());
  const breaker = { failures: 2, openMs: 100, maxTargets: 8 };
  const { trusted, guarded } = outbound({ breaker, allow: ['loopback'] }, { monotonicMs: () => nowMs });
  const twice = () => Promise.all([outcome(guarded.fetch(url)), outcome(guarded.fetch(url))]);
  expect(await twice()).toEqual([503, 503]);
  expect(await twice()).toEqual(['breaker_open', 'breaker_open']);
  expect(requests).toHaveLength(2);
  expect([await outcome(trusted.fetch(url)), await outcome(guarded.fetch(url, { breaker: 'x' }))]).toEqual([503, 503]);
  nowMs = 100;
  expect(await twice()).toEqual([503, 'breaker_open']);
  expect(await twice()).toEqual(['breaker_open', 'breaker_open']);
  [status, nowMs] = [404, 200];
  expect(await twice()).toEqual([404, 'breaker_open']);
  expect(await twice()).toEqual([404, 404]);
});
