import { createHmac } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { callbackToken, signedHeaders } from '../../gateways/identity/hmac.ts';
import { randomIds, systemTimers } from '../../src/adapters/system.ts';
import { readSettings } from '../../src/settings.ts';
import { openTrust } from '../../src/trust/open-trust.ts';
import { scratchFolder } from '../harness/server.ts';

const planner = { agentCode: 'planner', secret: '0123456789abcdef0123456789abcdef' };
const request = { method: 'POST', path: '/a2a/agents/writer/message:send', body: '{"a":1}' };
const stamp = { timestamp: '1700000000', nonce: 'nonce-0000000001' };
const signed = (changes = {}, by = planner) => ({
  ...request,
  headers: signedHeaders(by, request, { ...stamp, ...changes }),
});
const secretOf = (agentCode) => (agentCode === 'stranger' ? undefined : planner.secret);
const storeIn = (folder) => ({ EVENT_STORE_URL: `sqlite:${join(folder, 'events.db')}` });

function trustWith(env, time = { seconds: 1_700_000_000 }) {
  const clock = { now: () => new Date(time.seconds * 1000).toISOString(), monotonicMs: () => time.seconds * 1000 };
  const trust = openTrust(readSettings(env), { clock, timers: systemTimers, ids: randomIds });
  onTestFinished(trust.close);
  return { ...trust, accepts: async (given) => (await trust.signatures.verify(given, secretOf)).ok };
}

test("signatures and callback tokens are GoAI's", () => {
  expect(signed().headers).toMatchObject({
    'x-goai-content-sha256': '015abd7f5cc57a2dd94b7590f04ad8084273905ee33ec5cebeae62276a97f862',
    authorization: 'GoAI-HMAC-SHA256 3a70dbcf8dfe1653a232cae1344f895f9d0a0aa253d4144c329f1316dd40be60',
  });
  expect(callbackToken('s', 't', 'd')).toBe(createHmac('sha256', 's').update('callback\0t\0d').digest('hex'));
});

test('an altered, late or malformed request is refused, and does not spend its nonce', async () => {
  const { accepts, signatures } = trustWith(storeIn(scratchFolder()));
  const genuine = signed();
  const bad = [
    ...[{ method: 'PUT' }, { path: `${request.path}?x` }, { body: '{"a":2}' }].map((part) => ({ ...genuine, ...part })),
    ...Object.entries(genuine.headers).flatMap(([name, value]) =>
      [undefined, `${value.slice(0, -1)}7`].map((other) => ({
        ...genuine,
        headers: { ...genuine.headers, [name]: other },
      })),
    ),
    ...['1699999699', '1700000301', '17e8', ''].map((timestamp) => signed({ timestamp })),
    ...['short', 'x'.repeat(129), 'with a space in it'].map((nonce) => signed({ nonce })),
    signed({}, { ...planner, secret: 'another' }),
    signed({}, { ...planner, agentCode: 'stranger' }),
  ];
  for (const given of bad) expect(await accepts(given), JSON.stringify(given)).toBe(false);
  expect(await signatures.verify(genuine, secretOf)).toEqual({ ok: true, value: 'planner' });
  const headers = signatures.sign(planner, { method: 'get', url: 'https://a.example/é?q=a b' });
  expect(await accepts({ method: 'GET', path: '/%C3%A9?q=a%20b', headers })).toBe(true);
});

test('a nonce is used once for each agent, across processes, and is forgotten only after its window', async () => {
  const [env, time] = [storeIn(scratchFolder()), { seconds: 1_700_000_000 }];
  const [first, second] = [trustWith(env, time), trustWith(env, time)];
  const early = signed({ timestamp: '1700000300' });
  expect([await first.accepts(early), await second.accepts(early)]).toEqual([true, false]);
  expect(await first.accepts(signed({}, { ...planner, agentCode: 'other' }))).toBe(true);
  time.seconds += 600;
  expect(await trustWith(env, time).accepts(early)).toBe(false);
  time.seconds += 301;
  expect(await first.accepts(signed({ timestamp: String(time.seconds) }))).toBe(true);
});

test('keys come from REFOLD_SECRET, else JWT_SECRET, else a private file that is made on first use', () => {
  const folder = scratchFolder();
  const keysWith = (env = {}) => trustWith({ ...storeIn(folder), ...env }).keys;
  const secretWith = (env) => keysWith(env).localSecret('a').value;
  expect(secretWith({ REFOLD_SECRET: 'r', JWT_SECRET: 'j' })).toBe(secretWith({ JWT_SECRET: 'r' }));
  expect(readdirSync(folder)).toEqual([]);
  const generated = secretWith();
  expect(new Set([generated, secretWith({ JWT_SECRET: 'j' }), keysWith().localSecret('b').value]).size).toBe(3);
  const file = join(folder, 'events.db.secret');
  expect([readdirSync(folder), statSync(file).mode & 0o777]).toEqual([['events.db.secret'], 0o600]);
  writeFileSync(file, `\uFEFF${readFileSync(file, 'utf8').trim()}\r\n\r\n`);
  expect(secretWith()).toBe(generated);
  expect(keysWith({ REFOLD_SECRET: 'added later' }).open(keysWith().seal('é', 'p').value, 'p').value).toBe('é');
  writeFileSync(file, '');
  expect(secretWith).toThrow(/empty\. Set REFOLD_SECRET/);
});

test('what is sealed opens only unaltered, for its purpose and with its secret', () => {
  const keysWith = (env) => trustWith({ EVENT_STORE_URL: 'postgres://unused.invalid/x', ...env }).keys;
  const [keys, others, none] = [{ REFOLD_SECRET: 'one' }, { REFOLD_SECRET: 'two' }, {}].map(keysWith);
  const sealed = keys.seal('hunter2', 'p').value;
  expect(keys.seal('hunter2', 'p').value).not.toBe(sealed);
  expect(keys.open(sealed, 'p').value).toBe('hunter2');
  const refusals = [keys.open(sealed, 'q'), keys.open(sealed.slice(0, -4), 'p'), keys.open('', 'p')];
  refusals.push(others.open(sealed, 'p'), none.open(sealed, 'p'), none.seal('x', 'p'), none.localSecret('a'));
  for (const { refusal } of refusals) expect(refusal.message).toContain('REFOLD_SECRET');
});

test('a credential is found by its name, and is a secret', () => {
  const env = { A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ long: planner.secret, short: 'hunter2' }) };
  const { keys } = trustWith(env);
  expect([keys.signingCredential('long').value, keys.credential('short').value]).toEqual([planner.secret, 'hunter2']);
  expect(keys.signingCredential('short').refusal.message).toContain('32 bytes');
  expect(keys.credential('constructor').refusal.message).toContain('A2A_AUTH_CREDENTIALS_JSON');
  expect(readSettings({ ...env, REFOLD_SECRET: 'r' }).secrets).toEqual(['r', planner.secret, 'hunter2']);
});

test.each([
  ['A2A_AUTH_CREDENTIALS_JSON', '{a:hunter2}'],
  ['A2A_AUTH_CREDENTIALS_JSON', '["hunter2"]'],
  ['A2A_AUTH_CREDENTIALS_JSON', '{"hunter2":""}'],
  ['OUTBOUND_ALLOW', 'loopback, hunter2'],
])('%s=%s is refused by name, and not shown', (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(new RegExp(`^${name} must (?!.*hunter2)`));
});
