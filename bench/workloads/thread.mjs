import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { agent, app, start } from 'refold';
import { scriptedModel } from 'refold/testing';
import { conversation, message, percentile, range } from '../peers/work.mjs';
import { query } from '../scratch.mjs';

const WINDOW_MESSAGES = 50;
const WHOLE_THREAD_TOKENS = 1_000_000;
const LONG_THREAD_TURNS = 10_000;
/** A turn's time is the median of the turns this close to it. */
const NEIGHBOURS = 50;

const STORED_BYTES = {
  async sqlite(folder) {
    const file = new Sqlite(join(folder, 'events.db'), { readonly: true });
    const bytes = file.pragma('page_count', { simple: true }) * file.pragma('page_size', { simple: true });
    file.close();
    return bytes;
  },
  postgres: async (_folder, env) =>
    Number((await query(env.EVENT_STORE_URL, "select pg_total_relation_size('refold_events') as bytes"))[0].bytes),
};

async function openChat({ folder, env, store }, options) {
  const model = scriptedModel(() => message());
  const runtime = await start(app({ agents: [agent({ name: 'chat', model, ...options })] }), { env });
  const say = async (threadId, text) => {
    const { status, output } = await runtime.run('chat', text, { threadId });
    assert.deepEqual([status, output.length], ['success', 1024]);
  };
  return { runtime, model, say, storedBytes: () => STORED_BYTES[store](folder, env) };
}

export const thread = {
  stores: (hasPostgres) => (hasPostgres ? ['sqlite', 'postgres'] : ['sqlite']),
  peers: ({ postgres }) => [
    '--workload',
    'thread',
    '--workload',
    'thread-delta',
    ...(postgres ? ['--postgres', postgres] : []),
  ],
  columns: ['turn20_ms', 'turn200_ms', 'bytes20', 'bytes200', 'rss_mb'],
  async measure(job) {
    const { runtime, model, say, storedBytes } = await openChat(job, { memory: { tokens: WHOLE_THREAD_TOKENS } });
    const turn = async (threadId, text) => {
      await say(threadId, text);
      return runtime.messages(threadId);
    };
    const figures = await conversation({ turn, storedBytes });
    assert.equal(model.requests.at(-1).messages.length, 409, 'the model is sent the whole conversation');
    await runtime.stop();
    return { concurrency: 1, ...figures };
  },
  targets: ({ store, turn20_ms, turn200_ms, bytes200 }, peers) => [
    ...(peers.length > 0
      ? [
          {
            what: "turn 200 over the faster LangGraph mode's",
            value: turn200_ms / Math.min(...peers.map((peer) => peer.turn200_ms)),
            atMost: 0.2,
          },
        ]
      : []),
    { what: 'turn 200 over turn 20', value: turn200_ms / turn20_ms, atMost: 2 },
    ...(store === 'sqlite' ? [{ what: 'MB stored after 200 turns', value: bytes200 / 1e6, atMost: 2 }] : []),
  ],
};

export const threadWindow = {
  columns: ['turn100_ms', 'turn10000_ms', 'bytes10000', 'rss_mb'],
  async measure(job) {
    const { runtime, model, say, storedBytes } = await openChat(job, { memory: { messages: WINDOW_MESSAGES } });
    // Without a long warm-up turn 100 is slowed by the compiler, which would flatter the ratio.
    for (const threadId of range(10).map(() => randomUUID()))
      for (const _ of range(100)) await say(threadId, message());
    const [threadId, baseline, ms] = [randomUUID(), await storedBytes(), []];
    let bytes10000;
    for (let turn = 1; turn <= LONG_THREAD_TURNS + NEIGHBOURS; turn++) {
      const [text, began] = [message(), performance.now()];
      await say(threadId, text);
      ms.push(performance.now() - began);
      if (turn === LONG_THREAD_TURNS) bytes10000 = (await storedBytes()) - baseline;
    }
    // The window starts at a user message, so it holds one fewer than it may.
    assert.equal(model.requests.at(-1).messages.length, WINDOW_MESSAGES - 1);
    assert.equal((await runtime.messages(threadId)).length, 2 * ms.length);
    await runtime.stop();
    const around = (turn) => percentile(ms.slice(turn - NEIGHBOURS - 1, turn + NEIGHBOURS), 0.5);
    return { concurrency: 1, turn100_ms: around(100), turn10000_ms: around(LONG_THREAD_TURNS), bytes10000 };
  },
  targets: ({ turn100_ms, turn10000_ms }) => [
    { what: 'turn 10,000 over turn 100', value: turn10000_ms / turn100_ms, atMost: 2 },
  ],
};
