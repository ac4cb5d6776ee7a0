import compression from 'compression';
import express from 'express';
import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';
import { delegate, inTurns } from '../delegating/office.ts';
import { apiAt, open } from '../harness/server.ts';
import { gate } from '../library/bank.ts';
import { listen } from '../rest/raw-http.ts';

const member = (id, tenant, more) => ({ id, tenant, roles: [], scopes: [], attributes: {}, ...more });

export const USERS = {
  ada: member('ada', 'acme', { scopes: ['chat'], attributes: { plan: 'gold-plan' } }),
  max: member('max', 'acme', { scopes: ['approve'] }),
  namesake: member('ada', 'globex', { scopes: ['*'] }),
  rivalManager: member('max', 'globex', { scopes: ['approve'] }),
  rivalAdmin: member('root', 'globex', { roles: ['admin'], scopes: ['*'] }),
  tenantless: member('ada', undefined, { scopes: ['*'] }),
  root: member('root', undefined, { roles: ['admin'] }),
};

export const ALL = ['rest', 'a2a', 'mcp'];

export const byToken = (req) => USERS[req.get('authorization')?.slice('Bearer '.length)];

/** `clerk` notes whom its code is called for, `lead` delegates to it, `payer` asks a manager, and `slow` waits. */
function office() {
  const seen = [];
  const held = gate();
  const note = (place, principal, answer = undefined) => {
    seen.push([place, principal]);
    return answer;
  };
  const input = z.looseObject({});
  const wait = (_input, { progress }) => {
    progress('Halfway.');
    return held.opened;
  };
  const desk = service({
    name: 'desk',
    tools: {
      look: tool({
        input,
        approval: (_input, { principal }) => note('approval', principal, false),
        run: (_input, { principal }) => note('run', principal, 'seen'),
      }),
      pay: tool({ input, approval: true, approverScope: 'approve', run: () => 'paid' }),
      wait: tool({ input, run: wait }),
    },
  });
  const using = (name, call, more) =>
    agent({ name, services: [desk], model: inTurns([{ name: `desk.${call}`, input: {} }]), ...more });
  const agents = [
    using('clerk', 'look', {
      scopes: ['chat'],
      instructions: (principal) => note('instructions', principal, 'House rules.'),
      approve: ({ principal }) => note('approve', principal),
      wrap: ({ principal }, next) => note('wrap', principal, next)(),
    }),
    agent({ name: 'lead', delegates: ['clerk'], model: inTurns([delegate('Look.', 'clerk')]) }),
    using('payer', 'pay'),
    using('slow', 'wait', {
      model: scriptedModel([{ text: 'Halfway.', toolCalls: [{ name: 'desk.wait', input: {} }] }, 'Done.']),
    }),
  ];
  const audit = flow({ name: 'audit', scopes: ['chat'], steps: (start) => start.step('one', () => 1) });
  return { seen, release: held.release, app: app({ agents, flows: [audit], services: [desk] }) };
}

/** Mounted as a product would have it. A user's name in `USERS` is their token. */
export async function mount(options = {}) {
  const { app, ...desk } = office();
  const opened = await open(app, { authenticate: byToken, expose: undefined, ...options });
  const host = express().use(compression({ threshold: 0 }), express.json());
  const origin = await listen(host.use('/ai', opened.runtime.router));
  const url = `${origin}/ai`;
  const api = apiAt(url);
  const as = (token) => ({
    get: (path, headers) => api('GET', path, { token, headers }),
    post: (path, body, headers) => api('POST', path, { token, body, headers }),
    list: async (path) => (await api('GET', path, { token })).body.data,
  });
  return { ...opened, ...desk, origin, url, api, as };
}
