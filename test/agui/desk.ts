import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect } from 'vitest';
import { z } from 'zod';
import { serve } from '../harness/server.ts';
import { Client, linesOf } from './client.ts';

/** What a tool or the model waits at until the test opens it. */
export function createGate() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  const pass = (signal) =>
    new Promise((resolve, reject) => {
      opened.then(resolve);
      signal.addEventListener('abort', () => reject(signal.reason));
    });
  return { open, pass };
}

/** "do a b:1, c" calls the tools a and b, and then c. Anything else is echoed. */
function obey({ userText, messages }) {
  if (!userText.startsWith('do ')) return `Re ${userText}`;
  const replies = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
  const round = userText.slice(3).split(', ')[replies.filter(({ role }) => role === 'assistant').length];
  if (!round) return 'Done.';
  const toolCalls = round.split(' ').map((word) => {
    const [name, value = ''] = word.split(':');
    return { name: name === 'confirm' ? name : `desk.${name}`, input: { value } };
  });
  return { toolCalls };
}

/** Makes a model stop at the gate before the word "PAUSE". */
export const pausing = (model, gate) => ({
  ...model,
  async doStream(call) {
    const { stream } = await model.doStream(call);
    const pause = new TransformStream({
      async transform(part, controller) {
        if (part.delta?.startsWith('PAUSE')) await gate.pass(call.abortSignal);
        controller.enqueue(part);
      },
    });
    return { stream: stream.pipeThrough(pause) };
  },
});

export const CONFIRM = {
  tools: [{ name: 'confirm', description: 'Asks the person.', parameters: { type: 'object' } }],
};

export const refusal = (status, code, text = '') => ({
  status,
  body: { code, message: expect.stringContaining(text), trace_id: expect.any(String) },
});

export const user = (id, content) => ({ id, role: 'user', content });

/** Serves the agent `desk`. `ran` lists the calls that started, and every client is on the thread `t`. */
export async function openDesk({ script = obey, env = {}, tools = {}, ...options } = {}) {
  const ran = [];
  const gate = createGate();
  const model = scriptedModel(script, { chunkDelayMs: 0 });
  const all = {
    look: { run: ({ value }) => `found ${value}` },
    refund: { approval: true, run: ({ value }) => `refunded ${value}` },
    slow: { run: (_input, { signal }) => gate.pass(signal).then(() => 'at last') },
    set: { run: ({ value }, { setState }) => setState({ [value]: true }) ?? 'set' },
    ...tools,
  };
  const made = Object.entries(all).map(([name, { run, ...rest }]) => {
    const logged = (input, context) => ran.push(`${name} ${input.value}`.trim()) && run(input, context);
    return [name, tool({ description: name, input: z.object({ value: z.string() }), run: logged, ...rest })];
  });
  const services = [service({ name: 'desk', tools: Object.fromEntries(made) })];
  const desk = agent({ name: 'desk', instructions: 'Obey.', services, model: pausing(model, gate), ...options });
  const served = app({ agents: [desk] });

  async function node(env) {
    const server = await serve(served, { env });
    const token = await server.token('ada');
    const call = (method, path, body, as = token) => server.api(method, path, { token: as, body });
    const read = async (path) => (await call('GET', path)).body.data;
    return {
      ...server,
      call,
      read,
      client: (config = {}) => new Client({ origin: server.url, agent: 'desk', token, threadId: 't', ...config }),
      post: (body, as) => call('POST', '/api/agents/desk/agui', { threadId: 't', ...body }, as),
      cancel: (runId) => call('POST', `/api/runs/${runId}/cancel`),
      reach: (runId, status) => expect.poll(async () => (await read(`/api/runs/${runId}`))?.status).toBe(status),
      /** The thread's current line. */
      stored: async () => linesOf(await server.runtime.messages('t')),
      second: () => node(server.env),
    };
  }

  return { ...(await node(env)), ran, gate, model, asked: () => linesOf(model.requests.at(-1).messages) };
}
