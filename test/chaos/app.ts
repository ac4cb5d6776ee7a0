import { setTimeout as sleep } from 'node:timers/promises';
import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';
import { note } from './ledger.ts';

/** On either side of the effect, so that a fault finds tools that have had it and tools that have not. */
const MAX_PAUSE_MS = 300;

const effectful = (name, options = {}) =>
  tool({
    input: z.object({ effect: z.string() }),
    ...options,
    async run({ effect }, { idempotencyKey: key }) {
      for (const stage of ['begun', 'done']) {
        note(process.env.CHAOS_LEDGER, { stage, tool: name, effect, key, pid: process.pid });
        await sleep(Math.random() * MAX_PAUSE_MS);
      }
      return 'ok';
    },
  });

const shop = service({
  name: 'shop',
  tools: {
    charge: effectful('charge', { idempotent: true }),
    ship: effectful('ship'),
    refund: effectful('refund', { approval: true }),
  },
});

/** Told a job's id, it makes these calls and then reports. */
const calling = (callsFor) =>
  scriptedModel(({ userText, toolResults }) =>
    toolResults.length > 0 ? `Finished with ${userText}.` : { toolCalls: callsFor(userText) },
  );

const worksWith = (name, ...tools) =>
  agent({
    name,
    services: [shop],
    model: calling((job) => tools.map((tool) => ({ name: `shop.${tool}`, input: { effect: `${job}/${tool}` } }))),
  });

const front = agent({
  name: 'front',
  delegates: ['clerk'],
  model: calling((job) => [{ name: 'delegate', input: { to: 'clerk', task: job } }]),
});

const input = z.object({ job: z.string() });
const call = (tool, effect = tool) => ({ service: shop, tool, input: { effect: `{{ input.job }}/${effect}` } });

const order = flow({
  name: 'order',
  input,
  steps: (start) =>
    start
      .tool('charge', call('charge'))
      .sleep('pack', { ms: 500 })
      .map('parcels', { items: '["a", "b"]', steps: (each) => each.tool('ship', call('ship', 'ship-{{ item }}')) }),
});

const ticket = flow({
  name: 'ticket',
  on: { topic: 'tickets' },
  input,
  steps: (start) => start.tool('charge', call('charge')).tool('ship', { after: 'start', ...call('ship') }),
});

export default app({
  agents: [worksWith('clerk', 'charge', 'ship'), worksWith('refunder', 'refund'), front],
  flows: [order, ticket],
});
