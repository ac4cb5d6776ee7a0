import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { agent, app, service, start, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { z } from 'zod';
import { readOnlyQuery } from '../../src/adapters/read-only-query/index.ts';
import { asJson } from '../../src/cli/sql/as-json.ts';
import { catchUp } from '../../src/cli/sql/catch-up.ts';
import { readSettings } from '../../src/settings.ts';
import { createDatabase, lacks, sharedServer } from '../harness/databases.ts';
import { ISOLATED } from '../harness/server.ts';
import { answer, gate, never } from '../library/bank.ts';

export const KINDS = ['sqlite', 'postgres', 'mysql', 'mariadb'];
export const isMissing = (kind) => kind !== 'sqlite' && lacks(kind);

export async function printed(format, url, query) {
  let text = '';
  for await (const piece of format(readOnlyQuery(url, query))) text += piece;
  return text;
}

export const rowsOf = async (url, query) => JSON.parse(await printed(asJson, url, query));

// The time of day moves only when the story says so, which makes every duration exact.
const pass = (ms) => void vi.setSystemTime(Date.now() + ms);

function shop(sync) {
  const input = z.object({ amount: z.number() });
  const lookUp = ({ amount }) => {
    pass(amount);
    if (amount > 100) throw new Error('The warehouse is slow.');
    return 'shipped';
  };
  const tools = {
    lookup: tool({ input, readOnly: true, run: lookUp }),
    refund: tool({
      input,
      scopes: ['refund'],
      approval: true,
      approverScope: 'finance',
      run: () => pass(70) ?? 'paid',
    }),
    sync: tool({ input, readOnly: true, run: sync }),
  };
  const model = scriptedModel(({ messages, userText }) => {
    const [name, amount] = userText.split(' ');
    const usage = { inputTokens: 10, outputTokens: 5 };
    if (name === 'fail') throw new Error('No luck.');
    if (messages.at(-1).role === 'tool' || !amount) return { text: 'Done.', usage };
    return { toolCalls: [{ name: `orders.${name}`, input: { amount: Number(amount) } }], usage };
  });
  const services = [service({ name: 'orders', tools })];
  const prices = { 'refold/scripted': { input: 10_000, output: 0.0002 } };
  return app({ prices, agents: [agent({ name: 'support', model, services }), agent({ name: 'triage', model })] });
}

async function tell(env) {
  const ada = { id: 'ada', tenant: 'acme', scopes: ['refund'] };
  const grace = { principal: { id: 'grace', tenant: 'acme', scopes: ['finance'] } };
  const syncing = gate();
  let runtime = await start(
    shop(() => syncing.release() ?? never()),
    { env },
  );
  const ask = (runId, text, principal = ada, name = 'support') => runtime.run(name, text, { runId, principal });
  // Not expect.poll, which would move the faked time.
  async function success(runId) {
    while ((await runtime.get(runId)).status !== 'success') await sleep(10);
  }
  async function decide(run, waitMs, approved) {
    pass(waitMs);
    await runtime.resume(run.id, [answer(run.interrupts[0], { approved })], grace);
    await success(run.id);
  }

  vi.setSystemTime('2030-01-01T23:00:00Z');
  for (const [at, ms] of [10, 20, 30, 400].entries()) await ask(`r${at + 1}`, `lookup ${ms}`);
  await decide(await ask('r5', 'refund 120.5'), 60_000, true);
  await decide(await ask('r6', 'refund 900'), 300_000, false);

  vi.setSystemTime('2030-01-02T00:30:00Z');
  await ask('r7', 'refund 50', { id: 'bob', tenant: 'acme' });
  await ask('r8', 'refund 75');
  await ask('r9', 'refund 80');
  pass(5000);
  await runtime.cancel('r9');
  ask('r10', 'sync 1').catch(() => {});
  await syncing.opened;
  await runtime.stop();
  runtime = await start(
    shop(() => pass(50) ?? 'synced'),
    { env },
  );
  await success('r10');
  await ask('r11', 'fail', { id: 'zoe', tenant: 'zen' }, 'triage');
  await runtime.run('triage', 'hello', { runId: 'r12', threadId: 't1', principal: { id: 'max' } });
  await runtime.stop();
}

/** One log, made by the real engine, and its tables in each kind of database. `urls` is filled before the tests. */
export function story() {
  const folder = mkdtempSync(join(tmpdir(), 'refold-test-'));
  const env = {
    ...ISOLATED,
    EVENT_STORE_URL: `sqlite:${join(folder, 'events.db')}`,
    SERVER_SHUTDOWN_TIMEOUT_SECONDS: '0',
  };
  const urls = { sqlite: readSettings(env).readModelUrl };
  const databases = [];
  beforeAll(async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    await tell(env).finally(() => vi.useRealTimers());
    const project = async (kind) => {
      if (kind !== 'sqlite') {
        const database = await createDatabase(sharedServer(kind));
        databases.push(database);
        urls[kind] = database.url;
      }
      expect(await catchUp(readSettings({ ...env, READ_MODEL_URL: urls[kind] }), 80_000), kind).toBeUndefined();
    };
    await Promise.all(KINDS.filter((kind) => !isMissing(kind)).map(project));
  });
  afterAll(async () => {
    await Promise.all(databases.map(({ drop }) => drop()));
    rmSync(folder, { recursive: true, force: true });
  });
  return { env, urls };
}
