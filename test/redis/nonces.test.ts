import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import express from 'express';
import { agent, app, remote, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { signedHeaders } from '../../gateways/identity/hmac.ts';
import { openRedis } from '../../src/adapters/redis/connection.ts';
import { randomIds, systemTimers } from '../../src/adapters/system.ts';
import { readSettings } from '../../src/settings.ts';
import { openTrust } from '../../src/trust/open-trust.ts';
import { hiring } from '../a2a-client/hirer.ts';
import { createGate } from '../agui/desk.ts';
import { openOffice } from '../governance/office.ts';
import { isInstalled, query } from '../harness/databases.ts';
import { open, scratchFolder } from '../harness/server.ts';
import { ownRedis } from './redis.ts';

const SECRET = '0123456789abcdef0123456789abcdef';

/** A server that notes how it answers each POST. Its runtime is opened once its address is known. */
async function noting() {
  const answers = [];
  const host = express().use((req, res, next) => {
    res.on('finish', () => req.method === 'POST' && answers.push(`${res.statusCode} ${res.get('retry-after')}`));
    next();
  });
  const server = host.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { answers, host, url: `http://127.0.0.1:${server.address().port}` };
}

describe.skipIf(!isInstalled('redis'))('nonces in Redis', () => {
  test('no request gets through twice, whatever Redis forgets', async () => {
    const redis = await ownRedis();
    const settings = readSettings({ EVENT_STORE_URL: `sqlite:${join(scratchFolder(), 'e.db')}`, REDIS_URL: redis.url });
    let seconds = 1_700_000_000;
    const clock = { now: () => new Date(seconds * 1000).toISOString(), monotonicMs: () => seconds * 1000 };
    async function node() {
      const shared = await openRedis(settings.redis, { warn() {}, info() {} });
      const trust = openTrust(settings, { clock, timers: systemTimers, ids: randomIds }, shared);
      onTestFinished(() => Promise.all([shared.close(), trust.close()]));
      return async (request) => (await trust.signatures.verify(request, () => SECRET)).refusal?.code ?? 'accepted';
    }
    function signed(aheadSeconds = 0) {
      const request = { method: 'GET', path: '/' };
      const stamp = { timestamp: String(seconds + aheadSeconds), nonce: randomUUID() };
      return { ...request, headers: signedHeaders({ agentCode: 'peer', secret: SECRET }, request, stamp) };
    }
    const first = await node();
    expect(await first(signed(-200))).toBe('accepted');
    const second = await node();

    const restartFromSnapshot = async () => {
      await redis.crash();
      expect(await first(signed())).toBe('SERVICE_UNAVAILABLE');
      await redis.restart();
    };
    for (const forget of [() => query(redis.url, 'flushall'), restartFromSnapshot]) {
      seconds += 1000;
      await query(redis.url, 'save');
      const [punctual, ahead] = [signed(), signed(100)];
      for (const request of [punctual, ahead]) {
        expect([await first(request), await second(request)]).toEqual(['accepted', 'AUTH_INVALID_TOKEN']);
      }
      await forget();
      for (const check of [first, second]) {
        await expect.poll(() => check(signed(1))).toBe('accepted');
        expect(await check(punctual)).toBe('SERVICE_UNAVAILABLE');
      }
      seconds += 150;
      expect(await second(ahead)).toBe('AUTH_INVALID_TOKEN');
    }
  });

  test('through an outage a delegation and its callback get 503 and are sent again, and local ones go on', async () => {
    const redis = await ownRedis();
    const [bank, shop] = [await noting(), await noting()];
    const env = { REDIS_URL: redis.url, A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ shared: SECRET }) };
    const [gate, paid] = [createGate(), []];
    const pay = tool({ input: z.object({}), run: (_input, { signal }) => paid.push(1) && gate.pass(signal) });
    const payer = agent({
      name: 'payer',
      services: [service({ name: 'bank', tools: { pay } })],
      model: scriptedModel([{ toolCalls: [{ name: 'bank.pay', input: {} }] }, 'Paid.']),
    });
    const caller = remote({ name: 'hire_bank', url: `${shop.url}/unused`, credential: 'shared' });
    const theirs = await open(app({ agents: [payer, caller] }), { env: { ...env, REDIS_PREFIX: 'bank' } });
    const hired = remote({ name: 'bank', url: `${bank.url}/a2a/agents/payer`, credential: 'shared' });
    const ours = await open(app({ agents: [hired], flows: [hiring('bank')] }), {
      env: { ...env, A2A_CALLBACK_BASE_URL: shop.url, CIRCUIT_OPEN_TIMEOUT_SECONDS: '0.1' },
    });
    bank.host.use(theirs.runtime.router);
    shop.host.use(ours.runtime.router);

    await redis.crash();
    const running = ours.runtime.run('hire_bank', 'Pay.');
    await expect.poll(() => bank.answers).toContain('503 1');
    await redis.restart();
    await expect.poll(() => paid).toHaveLength(1);

    await redis.crash();
    gate.open();
    await expect.poll(() => shop.answers).toContain('503 1');
    const local = await openOffice({ REDIS_URL: redis.url, REDIS_PREFIX: 'office' });
    expect((await local.runtime.run('lead', 'Go.')).output).toBe('Hi');
    shop.answers.length = 0;
    await redis.restart();
    await expect.poll(() => shop.answers).toContain('202 undefined');
    expect([(await running).output, paid]).toEqual(['Paid.', [1]]);
  });
});
