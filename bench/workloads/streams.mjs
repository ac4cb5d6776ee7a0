import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { frame, lastFrames, serveModel } from '../mock-model.mjs';
import { headersOf, startNode } from '../nodes.mjs';
import { range, round } from '../peers/work.mjs';
import { endTalk, talk } from '../talker.mjs';

const AT_ONCE = 100;

/** One user's AG-UI request. It checks that every chunk comes once and in order, and tells `heard` how late each was. */
async function converse(url, id, heard) {
  const messages = [{ id: 'm', role: 'user', content: 'Talk.' }];
  const sending = request(`${url}/api/agents/talker/agui`, { method: 'POST', headers: await headersOf(id) });
  sending.end(JSON.stringify({ threadId: id, runId: id, messages, tools: [], context: [] }));
  const [response] = await once(sending, 'response');
  let [event, count, sentMs, expected] = [undefined, '', '', 0];
  for await (const line of createInterface(response)) {
    if (!line.startsWith('data: ')) continue;
    event = JSON.parse(line.slice('data: '.length));
    if (event.type !== 'TEXT_MESSAGE_CONTENT') continue;
    for (const word of event.delta.trim().split(' ')) {
      [count, sentMs] = word.split('@');
      assert.equal(Number(count), expected++);
      heard(Date.now() - Number(sentMs));
    }
  }
  assert.deepEqual([event?.type, sentMs], ['RUN_FINISHED', 'end'], `HTTP ${response.statusCode} ${event?.message}`);
}

const streamsOf = (size, modelSettings) => ({
  columns: ['conversations', 'chunks_per_s', 'delay_p50_ms', 'delay_p99_ms', 'rss_mb'],
  async measure(job) {
    const settings = { ...(await modelSettings()), LIMIT_RUNS_PER_WORKER: `${size}` };
    const node = await startNode(job, 'served.mjs', 'all', settings);
    let delays = [];
    const conversations = [];
    const open = () =>
      new Promise((began) =>
        conversations.push(converse(node.url, `user${conversations.length}`, (ms) => began(delays.push(ms)))),
      );
    while (conversations.length < size) await Promise.all(range(AT_ONCE).map(open));
    delays = [];
    const began = performance.now();
    await sleep(job.seconds * 2000);
    const [seconds, sorted] = [(performance.now() - began) / 1000, delays.toSorted((a, b) => a - b)];
    endTalk();
    node.tell('end');
    await Promise.all(conversations);
    return {
      conversations: size,
      chunks_per_s: round(sorted.length / seconds),
      delay_p50_ms: sorted[Math.floor(sorted.length / 2)],
      delay_p99_ms: sorted[Math.floor(sorted.length * 0.99)],
      ...(await node.stop()),
    };
  },
  targets: ({ rss_mb, chunks_per_s }) => [
    { what: "MB of the node's peak memory", value: rss_mb, atMost: 1000 },
    { what: 'chunks a second to each client', value: chunks_per_s / size, atLeast: 1.95 },
  ],
});

export const streams = streamsOf(2000, () => ({}));

export const streamsOverHttp = streamsOf(1000, async () => ({
  MODEL_PROVIDER_DEFAULT: 'mock',
  MODEL_API_KEY_MOCK: 'unused-key',
  MODEL_NAME_DEFAULT_MOCK: 'talker',
  MODEL_BASE_URL_MOCK: await serveModel((req, res) => {
    req.resume();
    talk(
      (content) => res.write(frame({ content })),
      () => res.end(lastFrames('stop')),
    );
  }),
}));
