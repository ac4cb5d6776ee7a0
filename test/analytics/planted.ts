import { agent, app, flow, remote, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect } from 'vitest';
import { z } from 'zod';
import { sdkAgent, site } from '../a2a-client/sdk-agent.ts';
import { WORD } from '../erasure/clinic.ts';
import { serve } from '../harness/server.ts';
import { overHttp } from '../mcp/clients.ts';

const word = (kind) => `${WORD}${kind}`;

function clinic(peerUrl) {
  const input = z.object({ note: z.string() });
  const tools = {
    scan: tool({ input, run: () => word('result') }),
    fail: tool({ input, run: () => Promise.reject(new Error(word('error'))) }),
    prescribe: tool({ input, approval: true, run: () => 'Done.' }),
  };
  const model = scriptedModel(({ userText, messages }) => {
    const usage = { inputTokens: 7, outputTokens: 3 };
    if (messages.at(-1).role === 'tool') return { text: word('answer'), usage };
    const names = userText.split(' ').slice(1);
    const toolCalls = names.map((name, at) => ({ name, id: `${word('callid')}${at}`, input: { note: word('input') } }));
    return { reasoning: word('reasoning'), toolCalls, usage };
  });
  const services = [service({ name: 'clinic', tools })];
  const peer = remote({ name: 'peer', url: peerUrl });
  const nurse = agent({ name: 'nurse', model: scriptedModel(() => word('child')) });
  const panel = flow({
    name: 'panel',
    steps: (start) => start.group('ask', { members: { first: 'nurse', second: 'doctor' } }),
  });
  const refer = flow({ name: 'refer', steps: (start) => start.agent('ask', { to: peer }) });
  return app({ services, agents: [agent({ name: 'doctor', model, services }), nurse, peer], flows: [panel, refer] });
}

/** Takes any model's name, as many local servers do. */
async function providerUrl() {
  const { app: server, url } = await site();
  const chunk = { choices: [{ index: 0, delta: { content: 'Hello.' }, finish_reason: 'stop' }] };
  server.use((_req, res) => res.type('text/event-stream').send(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`));
  return url;
}

/** The kinds of text that `plant` gets into the tables. */
export const PLANTED =
  `address answer callid capability child comment description edit email error frontend input mcptool message
  messageid model name peer reasoning result runid threadid toolname trace username`.split(/\s+/);

/** Puts marked text wherever a user, a client, a model, a tool or a peer has a say. Gives the threads' ids. */
export async function plant(env) {
  const peer = await sdkAgent((turn) => turn.status('INPUT_REQUIRED', word('peer')));
  const settings = {
    MODEL_BASE_URL_LOCAL: await providerUrl(),
    MODEL_API_KEY_LOCAL: 'none',
    AUTH_REGISTRATION: 'open',
  };
  const server = await serve(clinic(peer.url), { env: { ...settings, OUTBOUND_ALLOW: 'loopback', ...env } });
  const [ada, root] = [await server.token('ada', { tenant: 'acme' }), await server.token('root', { roles: ['admin'] })];
  async function send(method, path, body = undefined, token = ada) {
    const response = await server.api(method, path, { token, body, headers: { 'x-trace-id': word('trace') } });
    expect(response.status, response.text).toBeLessThan(300);
    return response.body?.data;
  }
  const threads = [];
  const nextIds = () => {
    threads.push(`${word('threadid')}${threads.length}`);
    return { threadId: threads.at(-1), runId: `${word('runid')}${threads.length}` };
  };
  const reach = (runId, status) =>
    expect.poll(async () => (await server.runtime.get(runId)).status, { timeout: 20_000 }).toBe(status);
  async function run(agent_code, status, more = {}) {
    const { threadId, runId } = nextIds();
    await send('POST', '/api/runs', {
      agent_code,
      thread_id: threadId,
      run_id: runId,
      input: word('message'),
      ...more,
    });
    await reach(runId, status);
    return server.runtime.get(runId);
  }

  const input = `${word('message')} clinic.scan clinic.fail clinic.prescribe ${word('toolname')}`;
  const asking = await run('doctor', 'waiting_input', { input });
  const payload = { approved: true, input: { note: word('edit') } };
  const answer = { interruptId: asking.interrupts[0].id, status: 'resolved', payload };
  await server.runtime.resume(asking.id, [answer], { principal: { id: 'ada', tenant: 'acme' } });
  await run('doctor', 'success', { provider: 'local', model: word('model') });
  await run('panel', 'success');
  await send('POST', `/api/runs/${(await run('refer', 'waiting_input')).id}/cancel`, {});

  const ids = nextIds();
  await send('POST', '/api/agents/doctor/agui', {
    ...ids,
    messages: [{ id: word('messageid'), role: 'user', content: `Please ${word('frontend')}` }],
    tools: [{ name: word('frontend'), description: '', parameters: {} }],
  });
  await send('POST', `/api/runs/${ids.runId}/cancel`, {});
  for (const index of threads.keys()) await reach(`${word('runid')}${index + 1}`, index < 3 ? 'success' : 'cancelled');
  await send('POST', `/api/runs/${asking.id}/feedback`, { rating: 'up', comment: word('comment') });

  const mcp = await overHttp(server.url, ada);
  await mcp.call(word('mcptool')).catch(() => {});

  const user = { username: word('username'), email: `${word('email')}@example.com`, password: 'a-long-password' };
  await send('POST', '/auth/register', user, null);
  await send('POST', '/api/agents', { agent_code: 'lab', name: word('name'), description: word('description') }, root);
  const capability = { capability_code: 'test', name: word('capability'), capability_type: 'custom', version: 'v1' };
  await send('POST', '/api/agents/lab/capabilities', capability, root);
  const endpoint = { endpoint_code: 'main', transport: 'http', address: `${peer.url}/${word('address')}` };
  await send('POST', '/api/agents/lab/endpoints', { ...endpoint, credential_ref: 'lab' }, root);

  return { env: server.env, erase: () => Promise.all(threads.map((id) => send('DELETE', `/api/threads/${id}`))) };
}
