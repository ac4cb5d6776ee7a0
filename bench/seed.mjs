import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { start } from 'refold';
import { openCoordination } from '../dist/src/adapters/coordination/index.js';
import { openEventStore } from '../dist/src/adapters/event-store/index.js';
import { range } from './peers/work.mjs';
import { say, shop } from './shop.mjs';

const USERS = 50;
const TENANTS = 5;
const WRITERS = 64;

export const userOf = (index) => ({ id: `user-${index % USERS}`, tenant: `tenant-${index % TENANTS}` });

/** The streams that the real engine writes for one message on a new thread, as JSON with placeholders for the ids. */
async function record(word, folder) {
  const url = `sqlite:${folder}/sample-${word}.db`;
  const runtime = await start(shop, { env: { EVENT_STORE_URL: url, READ_MODEL_URL: 'sqlite::memory:' } });
  await runtime.run('support', say(word), {
    runId: '<run>',
    threadId: '<thread>',
    principal: { id: '<user>', tenant: '<tenant>' },
  });
  await runtime.stop();
  const store = await openEventStore(url);
  const streams = new Map();
  for (const { stream, event } of await store.readAll(null, 1000))
    streams.set(stream, [...(streams.get(stream) ?? []), event]);
  await store.close();
  const [definition, ...others] = streams;
  return { definition, json: JSON.stringify(others) };
}

/**
 * Gives a function that adds copies of recorded runs to the store until it has enough: running the engine for a million
 * events would take far longer than what is measured. `words` is the mix of runs, in turn.
 */
export async function seeder({ env, folder }, words) {
  const samples = {};
  for (const word of new Set(words)) samples[word] = await record(word, folder);
  const counts = { runs: 0, events: 0 };
  const beganMs = Date.now() - 30 * 24 * 3_600_000;

  async function append(store, [stream, events], at) {
    const correlationId = randomBytes(12).toString('hex');
    const envelopes = events.map((event, index) => ({
      id: `${correlationId.slice(0, 20)}${String(index).padStart(4, '0')}`,
      schemaVersion: 1,
      correlationId,
      causationId: null,
      event: { ...event, at },
    }));
    counts.events += events.length;
    await store.append(stream, 0, envelopes);
  }

  return async (isEnough) => {
    const store = await openEventStore(env.EVENT_STORE_URL);
    if (counts.events === 0) await append(store, samples[words[0]].definition, new Date(beganMs).toISOString());
    const write = async () => {
      while (!isEnough(counts)) {
        const index = counts.runs++;
        // A whole round for each user in turn, so that every user has every kind of run.
        const { id, tenant } = userOf(Math.floor(index / words.length));
        const ids = { run: randomUUID(), thread: randomUUID(), user: id, tenant };
        const streams = JSON.parse(
          samples[words[index % words.length]].json.replace(/<(run|thread|user|tenant)>/g, (_, name) => ids[name]),
        );
        await Promise.all(
          streams.map((stream) => append(store, stream, new Date(beganMs + index * 1000).toISOString())),
        );
      }
    };
    await Promise.all(range(WRITERS).map(write));
    await store.close();
    return counts;
  };
}

/** A store that was written by a server has its index of due work up to date. One that was seeded does not yet. */
export async function settle({ env }) {
  const store = await openEventStore(env.EVENT_STORE_URL);
  const coordination = await openCoordination({ eventStoreUrl: env.EVENT_STORE_URL, readModelUrl: env.READ_MODEL_URL });
  const runtime = await start(shop, { env });
  const head = JSON.stringify(await store.head());
  while (!(await coordination.checkpoint())?.startsWith(`[${head}`)) await sleep(200);
  await Promise.all([runtime.stop(), coordination.close(), store.close()]);
}
