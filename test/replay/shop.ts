import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect } from 'vitest';
import { z } from 'zod';
import { serve } from '../harness/server.ts';

/** The service `shop`. `ran` lists each call as "tool id", and a call fails while its line is in `broken`. */
export function shop(marks = {}) {
  const [ran, keys, broken] = [[], [], new Set()];
  const logged = (name, options) =>
    tool({
      input: z.object({ id: z.string(), note: z.string().optional() }),
      ...options,
      ...marks[name],
      run({ id }, { idempotencyKey, principal }) {
        ran.push(`${name} ${id}`);
        keys.push(idempotencyKey);
        if (broken.has(`${name} ${id}`)) throw new Error(`${name} is down`);
        return `${name} ${id} for ${principal.id}`;
      },
    });
  const tools = { look: logged('look', { readOnly: true }), refund: logged('refund'), mail: logged('mail') };
  return { ran, keys, broken, services: [service({ name: 'shop', tools })] };
}

/** For "ID": looks it up, refunds it, and answers with its instructions and the last result. */
export const clerkModel = (trouble = () => {}) =>
  scriptedModel(({ system, userText: id, messages, toolResults }) => {
    const turn = messages
      .slice(messages.findLastIndex(({ role }) => role === 'user'))
      .filter(({ role }) => role === 'tool').length;
    trouble(turn);
    const name = ['shop.look', 'shop.refund'][turn];
    const usage = { inputTokens: 10, outputTokens: 1 };
    if (name) return { toolCalls: [{ name, input: { id: system.includes('other') ? 'other' : id } }], usage };
    return { text: `${system} ${toolResults.at(-1).text}`, usage };
  });

export const clerkOf = ({ services }, options = {}) =>
  app({ agents: [agent({ name: 'a', instructions: 'Be kind.', services, model: clerkModel(), ...options })] });

export const flowOf = ({ services }, graph, options = {}) =>
  app({ flows: [flow({ name: 'a', graph, services, ...options })] });

export const call = (key, tool_name, input = { id: key }) => ({
  key,
  type: 'tool',
  config: { server_code: 'shop', tool_name, input },
});

export const ADA = { id: 'ada', scopes: ['pay'] };

/** Serves the app. `root` is an admin, and each call resolves with the new run once that is at rest. */
export async function counter(served, env = {}) {
  const server = await serve(served, { env });
  const tokens = { ada: await server.token('ada', ADA), root: await server.token('root', { roles: ['admin'] }) };
  const send = (who, method, path, body, headers) => server.api(method, path, { token: tokens[who], body, headers });
  const read = async (path) => (await send('root', 'GET', path)).body.data;
  async function settled({ status, body }) {
    expect({ status, message: body.message }).toMatchObject({ status: 202 });
    const path = `/api/runs/${body.data.run_id}`;
    await expect.poll(async () => (await read(path)).status).toMatch(/success|failed|cancelled|waiting_input/);
    return read(path);
  }
  return {
    ...server,
    send,
    read,
    settled,
    run: (input, options = {}) => server.runtime.run('a', input, { principal: ADA, ...options }),
    retry: async (id, body) => settled(await send('ada', 'POST', `/api/runs/${id}/retry`, body)),
    fork: async (id, body) => settled(await send('root', 'POST', `/api/runs/${id}/fork`, body)),
    inherited: async (id) =>
      (await read(`/api/runs/${id}/steps`)).filter((step) => step.inherited).map((step) => step.step_key),
  };
}
