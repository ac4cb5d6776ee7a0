import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openDesk } from '../agui/desk.ts';
import { isInstalled, lacks, query, scratchDatabase, sharedServer } from '../harness/databases.ts';
import { logLines, ownRedis } from './redis.ts';

// More than one NOTIFY holds, with what PostgreSQL's text cannot.
const BEGINNING = `Odd \0 \ud800 ${'é😀'.repeat(4000)} said `;
const script = [`${BEGINNING}PAUSE and done.`];

async function begun(env) {
  const desk = await openDesk({ script, env });
  const first = desk.client().type('go').begin({ runId: 'r' });
  await first.sees(BEGINNING);
  return { desk, other: await desk.second() };
}

async function expectWhole(desk, clients) {
  desk.gate.open();
  for (const client of clients) {
    expect((await client.finish()).outcome).toBe('success');
    expect(client.lines).toEqual(['user: go', `assistant: ${script[0]}`]);
  }
}

describe.skipIf(lacks('postgres'))('over PostgreSQL', () => {
  test('a client of another node sees the reply so far, also after a lost connection, and an eavesdropper nothing', async () => {
    const url = await scratchDatabase('postgres');
    const spy = new pg.Client(url).on('error', () => {});
    const overheard = [];
    await spy.on('notification', ({ payload }) => overheard.push(payload)).connect();
    onTestFinished(() => spy.end());
    await spy.query('LISTEN refold_live_all');
    const { desk, other } = await begun({ EVENT_STORE_URL: url });
    const early = other.client().watch('r');
    await early.sees(BEGINNING);
    await expect.poll(() => overheard[0]).toMatch(/^0\/1 v1\.[\w-]+$/);
    await spy.query("SELECT pg_notify('refold_live_all', unnest(ARRAY['nonsense', '0/1 {', '1/2 x']))");

    const relays =
      "datname = current_database() AND pid <> pg_backend_pid() AND query ~ '^(SELECT pg_notify\\(\\$|LISTEN refold_live_all;)'";
    expect(await query(url, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE ${relays}`)).toHaveLength(2);
    const late = other.client().watch('r');
    await late.sees(BEGINNING);
    await expectWhole(desk, [early, late]);
  });
});

describe.skipIf(lacks('redis'))('over Redis', () => {
  test('a client of another node sees the reply so far', async () => {
    const { desk, other } = await begun({ REDIS_URL: sharedServer('redis'), REDIS_PREFIX: randomUUID() });
    const client = other.client().watch('r');
    await client.sees(BEGINNING);
    await expectWhole(desk, [client]);
  });
});

describe.skipIf(!isInstalled('redis'))('when Redis is down', () => {
  test('from the start, runs go on, each node says so once, and tokens flow when it is back', async () => {
    const redis = await ownRedis();
    await redis.crash();
    const logged = logLines();
    const { desk, other } = await begun({ REDIS_URL: redis.url, LOG_LEVEL: 'info' });
    const client = other.client().watch('r');
    await client.hears('MESSAGES_SNAPSHOT');
    await redis.restart();
    await client.sees(BEGINNING);
    await expect.poll(() => logged(/Redis is back/)).toHaveLength(2);

    await redis.crash();
    const late = other.client().watch('r');
    await expectWhole(desk, [client, late]);
    expect(logged(/Redis is unavailable/)).toHaveLength(2);
  });

  test('a wrong password stops the start, and is not shown', async () => {
    const redis = await ownRedis();
    await query(redis.url, 'config set requirepass p@ss/word#1');
    const env = { REDIS_HOST: '127.0.0.1', REDIS_PORT: new URL(redis.url).port };
    for (const REDIS_PASSWORD of ['', 'hunter2']) {
      const { message } = await openDesk({ env: { ...env, REDIS_PASSWORD } }).catch((error) => error);
      expect(message).toMatch(/^redis:..127.0.0.1:\d+ refuses refold: .*REDIS_PASSWORD/);
      expect(message).not.toContain('hunter2');
    }
    await openDesk({ env: { ...env, REDIS_PASSWORD: 'p@ss/word#1' } });
  });
});
