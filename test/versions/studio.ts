import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect } from 'vitest';
import { z } from 'zod';
import { serve } from '../harness/server.ts';

export const chain = (...nodes) => ({
  entry_node: nodes[0].key,
  nodes,
  edges: nodes.slice(1).map(({ key }, index) => ({ from: nodes[index].key, to: key })),
});

export const call = (key, tool_name, input = {}) => ({
  key,
  type: 'tool',
  config: { server_code: 'desk', tool_name, input },
});
export const ask = (key, config = {}) => ({
  key,
  type: 'interrupt',
  config: { interrupt_id: key, reason: 'review', ...config },
});
export const says = (text) => chain(call('say', 'note', { text }));
export const runs = (version) => ({ name: 'Work', capability_type: 'workflow', version: String(version) });
export const answer = (run, payload = {}) => ({
  resume: [{ interruptId: run.interrupts[0].id, status: 'resolved', payload }],
});

/** Lists the service `desk`. The agent `clerk` has `vault`, which the app does not list. `notes` are the calls made. */
export function studioApp({ notes = [], note = {}, agents = [], lists = true } = {}) {
  const input = z.object({ text: z.string() });
  const run = ({ text }) => {
    if (text === 'bad') throw new Error('No good.');
    notes.push(text);
    return { text };
  };
  const tools = {
    note: tool({ input, run, ...note }),
    pay: tool({ input, scopes: ['pay'], run }),
    wire: tool({ input, approval: true, run }),
    who: tool({ input: z.object({}), readOnly: true, run: (_input, { principal }) => principal }),
  };
  const vault = service({ name: 'vault', tools: { open: tool({ input: z.object({}), run: () => 'gold' }) } });
  const clerk = agent({
    name: 'clerk',
    instructions: 'Private words.',
    services: [vault],
    model: scriptedModel(['Hi.']),
  });
  return app({
    services: lists ? [service({ name: 'desk', tools })] : [],
    agents: [clerk, ...agents],
    offlineModel: scriptedModel(({ userText }) => `Heard ${userText}`),
  });
}

export async function openStudio({ env = {}, ...options } = {}) {
  const notes = [];
  const server = await serve(studioApp({ notes, ...options }), { env });

  async function as(user, claims) {
    const token = await server.token(user, claims);
    const send = (method) => (path, body, headers) => server.api(method, path, { token, body, headers });
    const [get, post, put] = ['GET', 'POST', 'PUT'].map(send);
    const must = async (request) => {
      const { body } = await request;
      expect(body).toMatchObject({ code: 'OK' });
      return body.data;
    };
    const read = (path) => must(get(path));

    async function addVersion(code, version, definition) {
      await must(post(`/api/agents/${code}/workflows`, { version, definition }));
      return must(post(`/api/agents/${code}/workflows/${version}/activate`));
    }

    const offer = (code, capability_code, version, fields) =>
      must(post(`/api/agents/${code}/capabilities`, { capability_code, ...runs(version), ...fields }));

    /** An active agent with these versions, from 1, all active. Its capability `work` runs the last. */
    async function publish(agent_code, ...definitions) {
      await must(post('/api/agents', { agent_code, name: agent_code }));
      for (const [index, definition] of definitions.entries()) await addVersion(agent_code, index + 1, definition);
      await offer(agent_code, 'work', definitions.length);
      return must(post(`/api/agents/${agent_code}/activate`));
    }

    async function reach(runId, status = /success|failed|waiting_input/) {
      await expect.poll(async () => (await read(`/api/runs/${runId}`)).status).toMatch(status);
      return read(`/api/runs/${runId}`);
    }

    /** Gives the run once it has ended or waits for a person. */
    const run = async (agent_code, fields = {}) =>
      reach((await must(post('/api/runs', { agent_code, ...fields }))).run_id);

    return { token, get, post, put, must, read, addVersion, offer, publish, reach, run };
  }

  return { ...server, notes, as };
}
