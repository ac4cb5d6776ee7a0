import { scriptedModel } from 'refold/testing';
import { listener } from '../harness/listener.ts';

export const text = (words) => ({ content: [{ type: 'text', text: words }] });

export const listed = (name, properties = {}) => ({ name, inputSchema: { type: 'object', properties } });

/**
 * An MCP server written by hand, so that it can misbehave. `call(params, { res, send })` gives a result, or else
 * answers by itself. Tests may change `tools`, `page` and `isDown`, and clear `sessions`.
 */
export async function mockServer({ tools = [listed('pay', { amount: { type: 'number' } })], ...rest } = {}) {
  const mock = {
    tools,
    page: (_cursor) => ({ tools: mock.tools }),
    call: ({ name }) => text(`${name} done`),
    isDown: false,
    sessions: new Set(),
    handshakes: 0,
    calls: [],
    ...rest,
  };
  const { url, requests, server } = await listener(async ({ method, headers, body }, res) => {
    if (mock.isDown) return res.writeHead(503).end();
    if (method !== 'POST') return res.writeHead(405).end();
    const { id, method: asked, params } = JSON.parse(body);
    const send = (message) => {
      if (!res.headersSent) res.writeHead(200, { 'content-type': 'text/event-stream' });
      res.write(`data: ${JSON.stringify({ jsonrpc: '2.0', ...(message.method ? {} : { id }), ...message })}\n\n`);
    };
    const answer = (result) => {
      send({ result });
      res.end();
    };
    if (asked === 'initialize') {
      const session = `session-${++mock.handshakes}`;
      mock.sessions.add(session);
      res.setHeader('mcp-session-id', session);
      const serverInfo = { name: 'mock', version: '1' };
      return answer({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo });
    }
    if (!mock.sessions.has(headers['mcp-session-id'])) return res.writeHead(404).end();
    if (id === undefined || asked === undefined) return res.writeHead(202).end();
    if (asked === 'tools/list') return answer(mock.page(params?.cursor));
    mock.calls.push(params);
    const result = await mock.call(params, { res, send });
    if (result) answer(result);
  });
  return Object.assign(mock, { url: `${url}/mcp`, requests, server });
}

/** Makes the calls that the user's message lists as JSON, and answers with what it was offered and got back. */
export const obedientModel = () =>
  scriptedModel(({ userText, toolResults, tools }) => {
    const toolCalls = JSON.parse(userText).map(([name, input = {}]) => ({ name, input }));
    if (toolResults.length === 0 && toolCalls.length > 0) return { toolCalls };
    return JSON.stringify({ tools, results: toolResults.map(({ value }) => value) });
  });

/** For an agent named `clerk` on that model. */
export async function ask(runtime, calls = [], options = {}) {
  const run = await runtime.run('clerk', JSON.stringify(calls), options);
  return { ...run, ...(run.status === 'success' && JSON.parse(run.output)) };
}
