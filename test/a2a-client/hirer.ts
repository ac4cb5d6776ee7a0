import { app, flow, remote } from 'refold';
import { expect } from 'vitest';
import { graph, node } from '../harness/graphs.ts';
import { apiAt, open, token } from '../harness/server.ts';
import { site } from './sdk-agent.ts';

export const hiring = (name, config = {}) =>
  flow({ name: `hire_${name}`, graph: graph([node('ask', 'agent', { target_agent: name, ...config })]) });

/** A served runtime with a flow `hire_NAME` for each peer, which is `{ url, remote?, node? }`. */
export async function openHirer(peers, env = {}) {
  const { app: server, url } = await site();
  const entries = Object.entries(peers);
  const hirer = app({
    agents: entries.map(([name, peer]) => remote({ name, url: peer.url, ...peer.remote })),
    flows: entries.map(([name, peer]) => hiring(name, peer.node)),
  });
  const opened = await open(hirer, { env: { A2A_CALLBACK_BASE_URL: url, ...env } });
  const { runtime } = opened;
  const callbacks = [];
  server.use((req, res, next) => {
    if (req.path.includes('/callbacks/')) res.on('finish', () => callbacks.push(res.statusCode));
    next();
  }, runtime.router);
  const admin = await token('root', { roles: ['admin'] });
  const get = async (path) => (await apiAt(url)('GET', path, { token: admin })).body.data;
  return {
    ...opened,
    url,
    callbacks,
    get,
    hire: (name, input = 'Go.', options = { runId: name }) => runtime.run(`hire_${name}`, input, options),
    answer: ({ id, interrupts }, payload, status = 'resolved') =>
      runtime.resume(id, [{ interruptId: interrupts[0].id, status, payload }]),
    /** Resolves once the run's delegation has the status. */
    reach: (runId, status) =>
      expect.poll(async () => (await get(`/api/runs/${runId}/trace`))?.delegations[0]?.status).toBe(status),
  };
}
