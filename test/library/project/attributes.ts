import { agent, app, start, tool } from 'refold';
import { z } from 'zod';
import { is } from './types.js';

declare module 'refold' {
  interface Attributes {
    plan: 'free' | 'gold';
  }
}

type Plan = 'free' | 'gold' | undefined;

tool({
  input: z.object({}),
  approval: (_input, { principal }) => is<Plan>()(principal.attributes.plan),
  // @ts-expect-error There is no such attribute.
  run: (_input, { principal }) => principal.attributes.pan,
});
agent({ name: 'a', instructions: ({ attributes }) => `${is<Plan>()(attributes.plan)}` });

await start(app({}), {
  authenticate: async (req) => (req.get('x') ? { id: 'a', attributes: { plan: 'gold' } } : null),
});
// @ts-expect-error There is no such plan.
await start(app({}), { authenticate: () => ({ id: 'ada', attributes: { plan: 'tin' } }) });
// @ts-expect-error There is no such gateway.
await start(app({}), { expose: ['soap'] });
