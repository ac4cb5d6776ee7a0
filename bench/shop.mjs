// The app whose runs fill the large logs. Run as a program, it starts, finishes one run and stops.
import assert from 'node:assert/strict';
import { agent, app, service, start, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';
import { peakRssMb } from './peers/work.mjs';

const usage = { inputTokens: 300, outputTokens: 40 };
const input = z.object({ id: z.string() });
const run = ({ id }) => ({ id, note: 'x'.repeat(200) });
const orders = service({
  name: 'orders',
  tools: { lookup: tool({ input, readOnly: true, run }), refund: tool({ input, approval: true, run }) },
});

// The user's first word names the tool to call, if any.
const model = scriptedModel(({ userText, toolResults, tools }) => {
  const name = `orders_${userText.split(' ')[0]}`;
  return tools.includes(name) && toolResults.length === 0
    ? { toolCalls: [{ name, input: { id: '1001' } }], usage }
    : { text: 'y'.repeat(200), usage };
});

export const shop = app({ agents: [agent({ name: 'support', services: [orders], model })] });

export const say = (word) => `${word} ${'z'.repeat(100)}`;

if (process.argv[2] === 'one-run') {
  const runtime = await start(shop);
  assert.equal((await runtime.run('support', say('lookup'))).status, 'success');
  process.send({ rss_mb: peakRssMb() });
  await runtime.stop();
  process.disconnect();
}
