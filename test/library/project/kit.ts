import { agent, app, flow, mcpServer } from 'refold';
import { testApp } from 'refold/testing';
import shop, { orders } from './shop.js';
import { is } from './types.js';

export const kit = await testApp(shop, {
  stubs: {
    'orders.lookup': ({ id }) => ({ id, total: 1 }),
    'orders.refund': async ({ amount }, { idempotencyKey }) =>
      void (is<number>()(amount) && is<string>()(idempotencyKey)),
    'flows.only': ({ id }: { id: string }) => id,
  },
});
is<string | null>()((await kit.run('support', 'Hi')).output);

export const files = mcpServer({ name: 'files', url: 'http://127.0.0.1:1/mcp' });
export const reading = flow({
  name: 'reading',
  steps: (begin) => begin.tool('read', { service: files, tool: 'read', input: { path: 'a' } }),
});
await testApp(app({ agents: [agent({ name: 'a', services: [orders, files] })] }), {
  stubs: {
    'files.read': ({ path }) => ({ content: [{ type: 'text', text: String(path) }] }),
    'orders.lookup': ({ id }) => ({ id, total: 1 }),
  },
});

// @ts-expect-error The real tool returns a total too.
await testApp(shop, { stubs: { 'orders.lookup': ({ id }) => ({ id }) } });
// @ts-expect-error There is no such agent.
await kit.run('suport', 'Hi');
