// The app under test. Its ledger is a file that refold knows nothing of.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { agent, app, service, tool } from 'refold';
import { z } from 'zod';
import { reach } from './traps.mjs';

const { SHOP_FOLDER, SHOP_AGENTS } = process.env;
const ledger = join(SHOP_FOLDER, 'ledger');
const note = (entry) => appendFileSync(ledger, `${JSON.stringify({ ...entry, pid: process.pid })}\n`);
const die = () => process.kill(process.pid, 'SIGKILL');

async function whileHeld(order, signal) {
  while (existsSync(join(SHOP_FOLDER, `hold-${order}`))) await pause(10, undefined, { signal });
}

let lookups = 0;

const lookup = tool({
  input: z.object({ order: z.string() }),
  readOnly: true,
  async run({ order }, { signal }) {
    note({ what: 'lookup', order, beside: lookups });
    if (order === 'poison') die();
    lookups += 1;
    try {
      await whileHeld(order, signal);
      if (order.startsWith('slow')) await pause(200);
      return { order, total: 40 };
    } finally {
      lookups -= 1;
    }
  },
});

const refund = (idempotent) =>
  tool({
    input: z.object({ order: z.string() }),
    approval: true,
    idempotent,
    async run({ order }, { idempotencyKey: key, signal }) {
      const isRepeat =
        idempotent && readFileSync(ledger, 'utf8').includes(JSON.stringify({ paidWith: key }).slice(1, -1));
      note({ what: 'refund', order, key });
      await whileHeld(order, signal);
      reach('before the payment');
      if (!isRepeat) note({ what: 'payment', order, paidWith: key });
      reach('after the payment');
      return { refunded: order };
    },
  });

function instructions({ id }) {
  if (id === 'poison') die();
  return 'You help customers with their orders.';
}

export default app({
  agents: SHOP_AGENTS.split(',').map((name) =>
    agent({
      name,
      instructions,
      services: [service({ name: 'orders', tools: { lookup, refund: refund(name.startsWith('idempotent')) } })],
    }),
  ),
});
