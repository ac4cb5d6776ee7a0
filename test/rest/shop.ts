import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect } from 'vitest';
import { z } from 'zod';
import { serve } from '../harness/server.ts';

export const REFUND = { orderId: 'A1', amountCents: 500 };

/**
 * Serves three agents: `echo` repeats its input, `support` asks its own user before it refunds, and `managed` asks a
 * holder of `refunds:approve`. `refunds` lists those that took effect.
 */
export async function openShop(env = {}) {
  const refunds = [];
  const refunder = (name, options = {}) => {
    const refund = tool({
      description: 'Refund an order.',
      input: z.object({ orderId: z.string(), amountCents: z.number() }),
      approval: true,
      ...options,
      run: async (input) => ({ refundNumber: refunds.push(input) }),
    });
    return agent({
      name,
      instructions: 'Refund what is asked.',
      services: [service({ name: `${name}-orders`, tools: { refund } })],
      model: scriptedModel([{ toolCalls: [{ name: `${name}-orders.refund`, input: REFUND }] }, 'Done.']),
    });
  };
  const echo = agent({ name: 'echo', instructions: 'Repeat.', model: scriptedModel(({ userText }) => userText) });
  const agents = [echo, refunder('support'), refunder('managed', { approverScope: 'refunds:approve' })];
  const server = await serve(app({ agents, offlineModel: scriptedModel(['Hi.']) }), { env });

  async function as(user, claims) {
    const token = await server.token(user, claims);
    const get = (path) => server.api('GET', path, { token });
    const post = (path, body, headers) => server.api('POST', path, { token, body, headers });
    const remove = (path) => server.api('DELETE', path, { token });
    const read = async (path) => (await get(path)).body.data;

    async function reach(runId, status) {
      await expect.poll(async () => (await read(`/api/runs/${runId}`)).status).toBe(status);
      return read(`/api/runs/${runId}`);
    }

    /** Starts a run, and gives it once it has ended or asks for its approval. */
    async function run(agent_code, fields = {}) {
      const started = await post('/api/runs', { agent_code, input: 'Hello', ...fields });
      expect(started.status).toBe(202);
      return reach(started.body.data.run_id, agent_code === 'echo' ? 'success' : 'waiting_input');
    }

    async function pages(path, limit) {
      const all = [];
      for (let cursor = ''; cursor !== null; ) {
        const { body } = await get(`${path}${path.includes('?') ? '&' : '?'}${new URLSearchParams({ limit, cursor })}`);
        expect(body.code).toBe('OK');
        all.push(body.data);
        cursor = body.next_cursor;
      }
      return all;
    }

    return { token, get, post, delete: remove, read, reach, run, pages };
  }

  return { ...server, refunds, as };
}

export const approvalOf = (run, payload = { approved: true }) => ({
  resume: [{ interruptId: run.interrupts[0].id, status: 'resolved', payload }],
});

export const refusal = (status, code, text = '') => ({
  status,
  body: { code, message: expect.stringContaining(text), trace_id: expect.any(String) },
});
