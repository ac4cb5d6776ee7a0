import { agent, app, mcpServer } from 'refold';
import { expect, test } from 'vitest';
import { serve } from '../harness/server.ts';
import { overHttp, textOf } from '../mcp/clients.ts';
import { listed, mockServer, obedientModel } from './mock-server.ts';

test('a server that the app lists is offered at /mcp behind its guards, with its results as they are', async () => {
  const result = { content: [{ type: 'image', data: 'AAAA', mimeType: 'image/png' }], structuredContent: { size: 3 } };
  const outputSchema = { type: 'object', properties: { size: { type: 'number' } } };
  const mock = await mockServer({
    tools: ['draw', 'pay', 'close'].map((name) => ({ ...listed(name), outputSchema })),
    call: () => result,
  });
  const tools = { draw: { rateLimit: { calls: 1, perMs: 3_600_000 } }, pay: { scopes: ['pay'] } };
  const audited = [];
  const { url, token } = await serve(
    app({
      services: [mcpServer({ name: 'bank', url: mock.url, tools })],
      mcp: { audit: ({ allowed, error }) => audited.push([allowed, error?.code]) },
    }),
  );
  const client = await overHttp(url, await token('ada'));
  expect(client.tools).toMatchObject([{ name: 'bank_draw', outputSchema }, { name: 'refold_result' }]);
  expect(await client.call('bank_draw')).toMatchObject(result);
  for (const name of ['bank_draw', 'bank_pay', 'bank_close']) {
    expect(await client.call(name)).toMatchObject({ isError: true });
  }
  expect(mock.calls).toHaveLength(1);
  await expect
    .poll(() => audited)
    .toEqual([
      [true, undefined],
      [false, 'rate_limited'],
      [false, 'missing_scopes'],
      [false, 'unknown_tool'],
    ]);
});

test("a server's odd schemas spoil no client's list, and its tool takes no agent's name", async () => {
  const mock = await mockServer({
    tools: [
      listed('clerk', { anything: true }),
      { ...listed('lost'), outputSchema: { type: 'object', properties: { a: { $ref: '#/nowhere' } } } },
      { ...listed('loose'), outputSchema: { type: 'object', properties: { a: true } } },
    ],
  });
  const agents = [agent({ name: 'bank_clerk', model: obedientModel() })];
  const { url, token } = await serve(app({ agents, services: [mcpServer({ name: 'bank', url: mock.url })] }));
  const { tools, call } = await overHttp(url, await token('ada'));
  const [renamed, ...others] = tools.map(({ name }) => name);
  expect(others).toEqual(['bank_lost', 'bank_loose', 'bank_clerk', 'refold_result']);
  expect(textOf(await call(renamed, { anything: 1 }))).toBe('clerk done');
  expect(textOf(await call('bank_lost'))).toBe('lost done');
});
