import { randomUUID } from 'node:crypto';
import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';
import { createGate } from '../agui/desk.ts';
import { delegate, inTurns } from '../delegating/office.ts';
import { serve, token } from '../harness/server.ts';

/** Two requests, and no more within any test. */
export const TWO_REQUESTS = { RATE_LIMIT_BURST: '2', RATE_LIMIT_REQUESTS_PER_SECOND: '0.001' };

const said = (text) => ({ messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] });

/** `slow` holds its slot until the gate opens, `asker` waits for an approval, and `lead` delegates to `echo`. */
export async function openOffice(env = {}) {
  const gate = createGate();
  const input = z.object({});
  const tools = {
    wait: tool({ input, readOnly: true, run: (_input, { signal }) => gate.pass(signal) }),
    ask: tool({ input, approval: true, run: () => 'approved' }),
    rare: tool({ input, rateLimit: { calls: 2, perMs: 3_600_000 }, run: () => 'done' }),
  };
  const services = [service({ name: 'desk', tools })];
  const calling = (name, toolName) =>
    agent({ name, services, model: scriptedModel([{ toolCalls: [{ name: toolName, input: {} }] }, 'Done.']) });
  const agents = [
    calling('slow', 'desk.wait'),
    calling('asker', 'desk.ask'),
    agent({ name: 'echo', model: scriptedModel(({ userText }) => userText) }),
    agent({ name: 'lead', model: inTurns([delegate('Hi', 'echo')]), delegates: ['echo'] }),
  ];
  const offlineModel = scriptedModel(() => 'Hello.');
  const office = app({
    services,
    agents,
    flows: [flow({ name: 'sort', on: { topic: 'tickets' }, prompt: 'Sort it.' })],
    offlineModel,
  });
  const server = await serve(office, { env });

  async function as(user, claims = {}) {
    const bearer = await token(user, claims);
    const call = (method, path, body = undefined, headers = {}) =>
      server.api(method, path, { token: bearer, body, headers });
    const a2a = (path, body) => call('POST', `/a2a/agents/${path}`, body, { 'a2a-version': '1.0' });
    const rpc = (agentCode, method, params) => a2a(agentCode, { jsonrpc: '2.0', id: 7, method, params });
    const configuration = { returnImmediately: true };
    return {
      call,
      rpc,
      start: (agent_code, more = {}) => call('POST', '/api/runs', { agent_code, input: 'Hi', ...more }),
      run: async (id) => (await call('GET', `/api/runs/${id}`)).body.data,
      agui: (agentCode, more = {}) =>
        call('POST', `/api/agents/${agentCode}/agui`, {
          messages: [{ id: 'm', role: 'user', content: 'Hi' }],
          ...more,
        }),
      send: (agentCode, message = said('Hi')) => a2a(`${agentCode}/message:send`, { message, configuration }),
      sendRpc: (agentCode, method = 'SendMessage') => rpc(agentCode, method, { message: said('Hi'), configuration }),
      mcp: (name, given = {}) =>
        call(
          'POST',
          '/mcp',
          { jsonrpc: '2.0', id: 7, method: 'tools/call', params: { name, arguments: given } },
          { accept: 'application/json, text/event-stream' },
        ),
    };
  }
  return { ...server, gate, as, said };
}

export async function statusesOf(count, request) {
  const statuses = [];
  while (statuses.length < count) statuses.push((await request(statuses.length)).status);
  return statuses;
}

export const turnedAway = ({ status, headers, body }) => ({
  status,
  waits: Number(headers.get('retry-after')) >= 1,
  body,
});
