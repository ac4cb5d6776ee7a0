// Serves one tool over MCP: on refold, or on the SDK's own stateless express server.
import { once } from 'node:events';
import { z } from 'zod';

const input = { a: z.number(), b: z.number() };

async function refold() {
  const [{ default: express }, { app, service, start, tool }] = await Promise.all([
    import('express'),
    import('refold'),
  ]);
  const add = tool({ input: z.object(input), run: ({ a, b }) => a + b });
  const math = app({ services: [service({ name: 'math', tools: { add } })] });
  return express().use((await start(math, { expose: ['mcp'] })).router);
}

async function sdk() {
  const { createMcpExpressApp } = await import('@modelcontextprotocol/sdk/server/express.js');
  const { McpServer } = await import('@modelcontextprotocol/sdk/server/mcp.js');
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  const add = ({ a, b }) => ({ content: [{ type: 'text', text: String(a + b) }] });
  return createMcpExpressApp().post('/mcp', async (req, res) => {
    const server = new McpServer({ name: 'math', version: '1' });
    server.registerTool('math_add', { inputSchema: input }, add);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    res.on('close', () => server.close());
    await server.connect(transport);
    await transport.handleRequest(req, res, req.body);
  });
}

const server = (await { refold, sdk }[process.argv[2]]()).listen(0, '127.0.0.1');
await once(server, 'listening');
process.on('disconnect', () => process.exit()).send(server.address().port);
