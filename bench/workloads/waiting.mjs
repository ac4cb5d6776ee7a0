import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import express from 'express';
import { app, flow, remote, start } from 'refold';
import { signToken } from '../../dist/gateways/identity/sign-token.js';
import { range, round } from '../peers/work.mjs';
import { untilProjected } from '../projected.mjs';

const PARENTS = 20_000;
const [WARM_UPS, BATCH, FINISHED] = [20, 100, 200];
/** Longer than an idle connection is kept for the next request. */
const LULL_MS = 5000;

function heapMb() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed / 1e6;
}

async function startPeer() {
  const child = fork(new URL('../pushing-peer.mjs', import.meta.url));
  const [url] = await once(child, 'message');
  const tell = async (order) => {
    child.send(order);
    return (await once(child, 'message'))[0];
  };
  async function until(isSo) {
    for (; ; await sleep(10)) {
      const seen = await tell({});
      if (isSo(seen)) return seen;
    }
  }
  return { url, tell, until, stop: () => child.disconnect() };
}

export const waiting = {
  columns: ['parents', 'added_heap_mb', 'connections', 'polls_per_parent', 'rss_mb'],
  async measure(job) {
    const peer = await startPeer();
    const host = express();
    const server = host.listen(0, '127.0.0.1');
    await once(server, 'listening');
    const url = `http://127.0.0.1:${server.address().port}`;
    const secret = randomBytes(32).toString('hex');
    const env = { ...job.env, JWT_SECRET: secret, A2A_CALLBACK_BASE_URL: url };
    const token = await signToken({ secret }, { id: 'ada', roles: [], scopes: [] });
    const parent = flow({ name: 'parent', steps: (begin) => begin.agent('ask', { to: 'peer' }) });
    const runtime = await start(app({ flows: [parent], agents: [remote({ name: 'peer', url: peer.url })] }), { env });
    host.use(runtime.router);

    let [begun, ended] = [0, 0];
    async function begin(count) {
      const ids = range(count).map(() => `task-${begun++}`);
      await peer.tell({ begin: { url, token, ids } });
      await peer.until(({ sends }) => sends >= begun);
      return ids;
    }
    async function finish(ids) {
      await peer.tell({ finish: ids });
      ended += ids.length;
      await untilProjected(job, ended);
      for (const id of ids) assert.equal((await runtime.get(id)).output, `Done: ${id}`);
    }

    await finish(await begin(WARM_UPS));
    const before = heapMb();
    while (begun < WARM_UPS + PARENTS) await begin(BATCH);
    // Each parent is polled now and then, in case its callback was lost. The figures are from between two rounds.
    const seen = await peer.until(
      ({ polls, lastRequestAt }) => polls >= PARENTS && Date.now() - lastRequestAt > LULL_MS,
    );
    const added_heap_mb = round(heapMb() - before);
    const incoming = await new Promise((resolve) => server.getConnections((_error, count) => resolve(count)));
    assert.equal(seen.sends, begun);

    await finish(range(FINISHED).map((i) => `task-${WARM_UPS + (i * PARENTS) / FINISHED}`));
    await runtime.stop();
    server.close();
    peer.stop();
    const polls_per_parent = round(seen.polls / PARENTS);
    return { parents: PARENTS, added_heap_mb, connections: seen.connections + incoming, polls_per_parent };
  },
  targets: ({ added_heap_mb, connections }) => [
    { what: 'MB of heap that the waiting parents add', value: added_heap_mb, atMost: 20 },
    { what: 'connections that they hold', value: connections, atMost: 0 },
  ],
};
