import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioOfV2 } from '@modelcontextprotocol/client/stdio';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { EXAMPLE, project, WORKSHOP } from '../cli/refold.ts';
import { scratchFolder } from '../harness/server.ts';
import { connect, factsOf, overHttp, textOf } from './clients.ts';

const page = readFileSync('docs/mcp.md', 'utf8');

/** The manual's settings for a client, which starts the command in some other folder. */
function pasted(folder, app, ...more) {
  const { args } = JSON.parse(/```json\n(.*?)```/s.exec(page)[1]).mcpServers.shop;
  const own = args.map((word) => ({ '/PROJECT': folder, 'app.ts': app })[word] ?? word);
  return { command: resolve('dist/src/cli/main.js'), args: [...own, ...more], cwd: scratchFolder(), stderr: 'pipe' };
}

async function connectV2(transport, options = {}) {
  const client = new Client({ name: 'test', version: '2' }, options);
  await client.connect(transport);
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  return { tools, call: (name, input) => client.callTool({ name, arguments: input }) };
}

test('both official clients use the example over HTTP and stdio, beside each other on one store', async () => {
  const folder = scratchFolder();
  const env = { EVENT_STORE_URL: `sqlite:${join(folder, '.refold/events.db')}` };
  const { url, api } = await project().listening(['dev', EXAMPLE], env);
  const clients = await Promise.all([
    connect(new StdioClientTransport(pasted(folder, EXAMPLE))),
    connectV2(new StdioOfV2(pasted(folder, EXAMPLE))),
    overHttp(url),
    connectV2(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)), { versionNegotiation: { mode: 'auto' } }),
  ]);
  for (const { tools, call } of clients) {
    expect(tools.map(({ name }) => name).join(' ')).toBe(
      'orders_list orders_lookup orders_refund support refold_result',
    );
    expect((await call('orders_lookup', { id: '1001' })).structuredContent).toMatchObject({ item: 'Headphones' });
    expect(textOf(await call('support', { message: 'Where is order 1002?' }))).toMatch(/on its way/);
  }

  const [{ call }] = clients;
  const { run_id } = factsOf(await call('orders_refund', { id: '1001', amountCents: 100 }));
  const [{ id }] = (await api('GET', `/api/runs/${run_id}`)).body.data.interrupts;
  const resume = [{ interrupt_id: id, status: 'resolved', payload: { approved: true } }];
  expect((await api('POST', `/api/runs/${run_id}/resume`, { body: { resume } })).body.code).toBe('OK');
  expect((await call('refold_result', { run_id })).structuredContent).toMatchObject({ amountCents: 100 });
}, 60_000);

test("the manual's app is guarded as it says, is described by its comments, and may print", async () => {
  const folder = scratchFolder();
  const source = `${/```ts\n(.*?)```/s.exec(page)[1]}\nprocess.stdout.write('no line end');`;
  writeFileSync(join(folder, 'app.ts'), `\uFEFF${source.replaceAll('\n', '\r\n')}`);
  const transport = new StdioClientTransport(
    pasted(folder, 'app.ts', '--scope', 'orders:write', '--scope', 'shop:mcp'),
  );
  let printed = '';
  transport.stderr.on('data', (text) => (printed += text));
  const { tools, call } = await connect(transport, () => ({ action: 'accept', content: { approved: true } }));
  expect(tools).toMatchObject([
    { name: 'orders_refund', description: 'Refund an order.\nExample: {"id": "1001", "amount": 20}' },
    { name: 'refold_result' },
  ]);
  expect((await call('orders_refund', { id: '1', amount: 200 })).structuredContent).toEqual({ id: '1', refunded: 200 });
  await expect.poll(() => printed).toBe('no line enddev orders.refund success\n');
}, 60_000);

test('a message to a thread takes up the run that a killed process left on it', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'app.ts'), WORKSHOP.replace('slow: tool({', 'slow: tool({ readOnly: true,'));
  const launch = () =>
    connect(new StdioClientTransport({ ...pasted(folder, 'app.ts'), env: { WORKER_LEASE_SECONDS: '1' } }));
  const first = await launch();
  const lost = first.call('clerk', { message: 'slow', thread_id: 't' });
  await expect.poll(() => existsSync(join(folder, 'effects'))).toBe(true);
  process.kill(first.transport.pid, 'SIGKILL');
  await expect(lost).rejects.toThrow('closed');
  writeFileSync(join(folder, 'gate'), '');
  expect(textOf(await (await launch()).call('clerk', { message: 'Hello', thread_id: 't' }))).toBe('Heard Hello');
  expect(readFileSync(join(folder, 'effects'), 'utf8')).toBe('slow\nslow\n');
}, 60_000);

test('dev points an app with no agent to /mcp, and logs the last words of a server that exits', async () => {
  const server = resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  const args = ['-c', 'echo $$ > pid; echo Last words >&2; exec "$@"', 'sh', process.execPath, server, '.'];
  const { listening, lines } = project({
    'app.ts': `import { app, mcpServer } from 'refold';
      export default app({ services: [mcpServer({ name: 'files', command: 'sh', args: ${JSON.stringify(args)} })] });`,
  });
  const { url, seen, prints } = await listening(['dev', 'app.ts'], { LIMIT_MCP_START_MS: '60000' });
  expect(seen.stdout).toContain(`${url}/mcp`);
  expect(seen.stdout).not.toContain('Try');
  process.kill(Number(lines('pid')[0]));
  await prints('MCP server files exited');
  await prints('Last words');
}, 90_000);
