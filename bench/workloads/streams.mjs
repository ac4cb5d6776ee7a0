import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { frame, lastFrames, serveModel } from '../mock-model.mjs';
import { headersOf, startNode } from '../nodes.mjs';
import { range, round } from '../peers/work.mjs';

const CONVERSATIONS = 2000;
const CHUNK_MS = 500;
const AT_ONCE = 200;

/** An OpenAI-format model that says the time twice a second, until it is told to end. */
async function startModel() {
  const endings = [];
  const model = { sent: 0 };
  const url = await serveModel((req, res) => {
    req.resume();
    function say() {
      model.sent += 1;
      res.write(frame({ content: `${Date.now()} ` }));
    }
    const timer = setInterval(say, CHUNK_MS);
    say();
    endings.push(() => {
      clearInterval(timer);
      res.end(lastFrames('stop'));
    });
  });
  return Object.assign(model, { url, endings });
}

export const streams = {
  columns: ['conversations', 'chunks_per_s', 'delay_p50_ms', 'delay_p99_ms', 'rss_mb'],
  async measure(job) {
    const model = await startModel();
    const node = await startNode(job, 'served.mjs', 'all', {
      MODEL_PROVIDER_DEFAULT: 'mock',
      MODEL_BASE_URL_MOCK: model.url,
      MODEL_API_KEY_MOCK: 'unused-key',
      MODEL_NAME_DEFAULT_MOCK: 'talker',
      // On a large machine V8 would otherwise let garbage grow to several times the live heap.
      NODE_OPTIONS: '--max-old-space-size=768',
      LIMIT_RUNS_PER_WORKER: `${CONVERSATIONS}`,
    });
    let [heard, delays] = [0, []];

    async function converse(id, began) {
      const messages = [{ id: 'm', role: 'user', content: 'Talk.' }];
      const sending = request(`${node.url}/api/agents/talker/agui`, { method: 'POST', headers: await headersOf(id) });
      sending.end(JSON.stringify({ threadId: id, runId: id, messages, tools: [], context: [] }));
      const [response] = await once(sending, 'response');
      let event;
      for await (const line of createInterface(response)) {
        if (!line.startsWith('data: ')) continue;
        event = JSON.parse(line.slice('data: '.length));
        if (event.type !== 'TEXT_MESSAGE_CONTENT') continue;
        for (const sentMs of event.delta.trim().split(' ')) delays.push(Date.now() - Number(sentMs));
        heard += event.delta.trim().split(' ').length;
        began();
      }
      assert.equal(event?.type, 'RUN_FINISHED', `HTTP ${response.statusCode} ${event?.message}`);
    }

    const conversations = [];
    const open = () => new Promise((began) => conversations.push(converse(`user${conversations.length}`, began)));
    while (conversations.length < CONVERSATIONS) await Promise.all(range(AT_ONCE).map(open));
    delays = [];
    const began = performance.now();
    await sleep(job.seconds * 2000);
    const [seconds, sorted] = [(performance.now() - began) / 1000, delays.toSorted((a, b) => a - b)];
    for (const end of model.endings) end();
    await Promise.all(conversations);
    assert.equal(heard, model.sent);
    return {
      conversations: CONVERSATIONS,
      chunks_per_s: round(sorted.length / seconds),
      delay_p50_ms: sorted[Math.floor(sorted.length / 2)],
      delay_p99_ms: sorted[Math.floor(sorted.length * 0.99)],
      ...(await node.stop()),
    };
  },
  targets: ({ rss_mb, chunks_per_s }) => [
    { what: "MB of the node's peak memory", value: rss_mb, atMost: 1000 },
    { what: 'chunks a second to each client', value: chunks_per_s / CONVERSATIONS, atLeast: 1.95 },
  ],
};
