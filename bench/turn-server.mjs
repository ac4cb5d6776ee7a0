// Serves one agent with one tool: on refold, or as a bare express handler on the AI SDK that stores nothing.
import { once } from 'node:events';
import express from 'express';
import { z } from 'zod';

const instructions = 'Help customers with their orders.';
const [description, input] = ['Find an order.', z.object({ id: z.string() })];
const run = async ({ id }) => ({ id, status: 'shipped' });

async function refold() {
  const { agent, app, service, start, tool } = await import('refold');
  const orders = service({ name: 'orders', tools: { lookup: tool({ description, input, readOnly: true, run }) } });
  const support = agent({ name: 'support', instructions, model: 'openai/mock', services: [orders] });
  return express().use((await start(app({ agents: [support] }))).router);
}

async function bare() {
  const { stepCountIs, streamText, tool } = await import('ai');
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  const model = createOpenAICompatible({ name: 'openai', baseURL: process.env.OPENAI_BASE_URL })('mock');
  const tools = { orders_lookup: tool({ description, inputSchema: input, execute: run }) };
  return express().post('/api/agents/support/agui', express.json(), async (req, res) => {
    const send = (event) => res.write(`data: ${JSON.stringify(event)}\n\n`);
    const messages = req.body.messages.map(({ role, content }) => ({ role, content }));
    res.type('text/event-stream');
    send({ type: 'RUN_STARTED' });
    for await (const part of streamText({ model, system: instructions, messages, tools, stopWhen: stepCountIs(3) })
      .fullStream) {
      if (part.type === 'text-delta') send({ type: 'TEXT_MESSAGE_CONTENT', delta: part.text });
      if (part.type === 'tool-result') send({ type: 'TOOL_CALL_RESULT', content: JSON.stringify(part.output) });
    }
    send({ type: 'RUN_FINISHED' });
    res.end();
  });
}

const server = (await { refold, bare }[process.argv[2]]()).listen(0, '127.0.0.1');
await once(server, 'listening');
process.on('disconnect', () => process.exit()).send(server.address().port);
