import { randomUUID } from 'node:crypto';
import { SendMessageRequest, StreamResponse, Task } from '@a2a-js/sdk';
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from '@a2a-js/sdk/client';
import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';
import { serve, token } from '../harness/server.ts';

export const EXTENSION = 'https://goai.dev/extensions/delegation/v1';

export const DIALECTS = [
  ['JSONRPC', '1.0'],
  ['HTTP+JSON', '1.0'],
  ['JSONRPC', '0.3'],
  ['HTTP+JSON', '0.3'],
];

export const messageOf = (said, more = {}) => ({
  messageId: randomUUID(),
  role: 'ROLE_USER',
  parts: typeof said === 'string' ? [{ text: said }] : said,
  ...more,
});

export const carrying = (value) => ({ extensions: [EXTENSION], metadata: { [EXTENSION]: value } });

export const questionsOf = (task) => task.status.message.metadata[EXTENSION].questions;

export async function collect(stream) {
  const all = [];
  for await (const event of stream) all.push(event);
  return all;
}

/** The official client, held to one binding and version, with plain JSON in and out. */
export async function hire(url, agentCode, bearer, [binding, version] = DIALECTS[0]) {
  const fetchImpl = (input, init = {}) =>
    fetch(input, { ...init, headers: { ...init.headers, authorization: `Bearer ${bearer}` } });
  const options = { fetchImpl, legacyCompat: { enabled: version === '0.3' } };
  const card = await new DefaultAgentCardResolver().resolve(`${url}/a2a/agents/${agentCode}/`);
  const supportedInterfaces = card.supportedInterfaces.filter(
    (offered) => offered.protocolBinding === binding && offered.protocolVersion === version,
  );
  const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)];
  const client = await new ClientFactory({ transports }).createFromAgentCard({ ...card, supportedInterfaces });
  const request = (message, configuration) => SendMessageRequest.fromJSON({ message, configuration });
  async function* plain(events) {
    for await (const event of events) yield StreamResponse.toJSON(event);
  }
  const post = async (message, configuration = {}) =>
    Task.toJSON(await client.sendMessage(request(message, configuration)));
  return {
    client,
    post,
    send: (said, more = {}, configuration = {}) => post(messageOf(said, more), configuration),
    stream: (said, more = {}) => plain(client.sendMessageStream(request(messageOf(said, more)))),
    subscribe: (id, options) => plain(client.resubscribeTask({ id, tenant: '' }, options)),
    get: async (id, historyLength) => Task.toJSON(await client.getTask({ id, historyLength, tenant: '' })),
    cancel: async (id) => Task.toJSON(await client.cancelTask({ id, tenant: '' })),
  };
}

/**
 * `echo` repeats, `support` asks before each of two refunds, `managed` asks a manager before one, `slow` works until
 * it is released or stopped, and `vault` tells whom its tool ran as.
 */
export function createDesk(more = {}) {
  const seen = { refunds: [], stopped: 0, working: 0, release: () => {} };
  const using = (name, options, replies, own = {}) =>
    agent({
      name,
      instructions: 'Secret instructions.',
      services: [
        service({ name, tools: { act: tool({ description: 'Act.', input: z.looseObject({}), ...options }) } }),
      ],
      model: scriptedModel(replies),
      ...own,
    });
  const call = (name, input = {}) => ({ toolCalls: [{ name: `${name}.act`, input }] });
  const refund = { approval: true, run: async ({ cents }) => seen.refunds.push(cents) };
  const work = (_input, { signal, progress }) =>
    new Promise((resolve, reject) => {
      seen.working += 1;
      progress('Halfway.');
      seen.release = () => resolve('ok');
      signal.addEventListener('abort', () => {
        seen.stopped += 1;
        reject(signal.reason);
      });
    });
  const vault = { run: async (_input, { principal }) => (seen.principal = principal) };
  const agents = [
    agent({
      name: 'echo',
      description: 'Repeats.',
      instructions: 'Repeat.',
      model: scriptedModel(({ userText }) => userText),
    }),
    using('support', refund, [call('support', { cents: 5 }), call('support', { cents: 900 }), 'Done.']),
    using('managed', { ...refund, approverScope: 'refunds:approve' }, [call('managed', { cents: 7 }), 'Done.']),
    using('slow', { readOnly: true, run: work }, [{ text: 'One moment.', ...call('slow') }, 'Finished.']),
    using('vault', vault, [call('vault'), 'Opened.'], { scopes: ['vault:open'] }),
    ...(more.agents ?? []),
  ];
  const desk = app({ agents, flows: more.flows ?? [] });

  async function open(env = {}) {
    const server = await serve(desk, { env });
    const ada = await token('ada');
    const raw = (method, path, body, headers = {}) =>
      server.api(method, `/a2a/agents/${path}`, { token: ada, body, headers: { 'a2a-version': '1.0', ...headers } });
    return {
      ...server,
      seen,
      ada,
      raw,
      hire: (agentCode, dialect, bearer = ada) => hire(server.url, agentCode, bearer, dialect),
    };
  }
  return { open };
}

export const openDesk = (env = {}, more = {}) => createDesk(more).open(env);
