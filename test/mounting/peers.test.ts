import { randomUUID } from 'node:crypto';
import express from 'express';
import { agent, app, remote } from 'refold';
import { expect, test } from 'vitest';
import { signedHeaders } from '../../gateways/identity/hmac.ts';
import { messageOf } from '../a2a/desk.ts';
import { sdkAgent, works } from '../a2a-client/sdk-agent.ts';
import { delegate, echo, inTurns } from '../delegating/office.ts';
import { apiAt, open } from '../harness/server.ts';
import { listen } from '../rest/raw-http.ts';

const SECRET = '0123456789abcdef0123456789abcdef';

/** Nobody is ever logged in, so only what a peer itself proves can let it in. */
async function mountWith(agents, expose = undefined) {
  const host = express().use(express.json({ type: '*/*' }));
  const origin = await listen(host);
  const env = { A2A_CALLBACK_BASE_URL: `${origin}/ai`, A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ peer: SECRET }) };
  const { runtime } = await open(app({ agents }), { env, expose, authenticate: () => null });
  const statuses = [];
  host.use((_req, res, next) => {
    res.on('finish', () => statuses.push(res.statusCode));
    next();
  });
  host.use('/ai', runtime.router);
  return { runtime, statuses, api: apiAt(origin) };
}

test('with nothing exposed, an outside agent calls back under the prefix', async () => {
  const peer = await sdkAgent(works, { push: true });
  const lead = agent({ name: 'lead', delegates: ['peer'], model: inTurns([delegate('Go.', 'peer')]) });
  const { runtime, statuses } = await mountWith([lead, remote({ name: 'peer', url: peer.url })]);
  const run = runtime.run('lead', 'Go.');
  await expect.poll(() => peer.turns).toHaveLength(1);
  peer.turns[0].complete([{ text: 'Called back.' }]);
  expect((await run).output).toBe('Called back.');
  await expect.poll(() => statuses).toContain(202);
});

test("a signature holds behind the host's parser, for the body that was signed and no other", async () => {
  const peer = remote({ name: 'peer', url: (await sdkAgent(works)).url, credential: 'peer' });
  const { api } = await mountWith([echo('echo'), peer], ['a2a']);
  const path = '/ai/a2a/agents/echo/message:send';
  const post = (alter) => {
    const body = JSON.stringify({ message: messageOf('Pay 5.') });
    const stamp = { timestamp: String(Math.floor(Date.now() / 1000)), nonce: randomUUID() };
    const headers = signedHeaders({ agentCode: 'peer', secret: SECRET }, { method: 'POST', path, body }, stamp);
    return api('POST', path, { headers, body: alter(body) });
  };
  expect((await post((body) => body)).body.task.artifacts[0].parts).toEqual([{ text: 'echo: Pay 5.' }]);
  expect((await post((body) => body.replace('Pay 5.', 'Pay 9.'))).status).toBe(401);
});
