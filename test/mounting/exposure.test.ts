import { readFileSync } from 'node:fs';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { expect, test } from 'vitest';
import { ROUTES } from '../../gateways/rest/routes.ts';
import { DIALECTS, hire } from '../a2a/desk.ts';
import { Client } from '../agui/client.ts';
import { bearer, connect, overHttp } from '../mcp/clients.ts';
import { refusal } from '../rest/shop.ts';
import { ALL, mount } from './host.ts';

const nameOf = ({ method, path }) => `${method.toUpperCase()} ${path}`;
const A2A = { method: 'get', path: '/a2a/agents/lead/.well-known/agent-card.json' };
const MCP = { method: 'post', path: '/mcp' };

/** What the router does not offer is left to the host, which sets no trace id. */
async function offered(options) {
  const { api } = await mount(options);
  const names = [];
  for (const route of [...ROUTES, A2A, MCP]) {
    const { headers } = await api(route.method.toUpperCase(), route.path.replace(/:\w+/g, 'x'));
    if (headers.has('x-trace-id')) names.push(nameOf(route));
  }
  return names.sort();
}

test('by default it offers the routes that the guide lists, and `expose` adds each gateway alone', async () => {
  const guide = readFileSync('docs/mounting.md', 'utf8').split('## What is offered')[1].split('\n## ')[0];
  const table = guide.split('\n\n').find((block) => block.startsWith('|'));
  const listed = [...table.matchAll(/`([A-Z]+ \S+)`/g)].map(([, name]) => name.replace(/\{(\w+)\}/g, ':$1')).sort();
  expect(await offered({})).toEqual(listed);
  expect(await offered({ authenticate: undefined })).toEqual(listed);
  expect(await offered({ expose: ['a2a'] })).toEqual([...listed, nameOf(A2A)].sort());
  expect(await offered({ expose: ['mcp'] })).toEqual([...listed, nameOf(MCP)].sort());
  expect(await offered({ expose: ['metrics'] })).toEqual([...listed, 'GET /metrics'].sort());
  const rest = ROUTES.map(nameOf)
    .filter((name) => name !== 'GET /metrics')
    .sort();
  expect(await offered({ expose: ['rest'], authenticate: undefined })).toEqual(rest);
  expect(await offered({ expose: ['rest'] })).toEqual(rest.filter((name) => !/\/(users|auth|protected)\b/.test(name)));
});

test('by default a customer can neither choose the model, nor read their instructions or attributes', async () => {
  const ada = (await mount()).as('ada');
  expect(await ada.post('/api/runs', { agent_code: 'clerk', input: 'Hi', model: 'dear' })).toMatchObject(
    refusal(403, 'AUTH_FORBIDDEN', 'model'),
  );
  const messages = [{ id: 'm', role: 'user', content: 'Hi' }];
  const answers = [await ada.post('/api/agents/clerk/agui', { threadId: 'x', runId: 'x', messages })];
  for (const { method, path, byDefault } of ROUTES) {
    if (byDefault && method === 'get') answers.push(await ada.get(path.replace(':id', 'x')));
  }
  for (const { status, text } of answers) {
    expect(status).toBe(200);
    expect(text).not.toMatch(/House rules|gold-plan/);
  }
});

const onProgress = (release) => ({ onprogress: ({ message }) => message === 'Halfway.' && release('ok') });

// Each client lets the tool finish only once it has heard from the stream, so one that is held back never ends.
const LISTENERS = {
  async 'AG-UI'({ url, release }) {
    const client = new Client({ origin: url, agent: 'slow', token: 'ada' }).type('Go.').begin();
    await client.sees('Halfway.');
    release('ok');
    return (await client.finish()).outcome === 'success';
  },
  ...Object.fromEntries(
    DIALECTS.map((dialect) => [
      `A2A ${dialect.join(' ')}`,
      async ({ url, release }) => {
        const states = [];
        for await (const { statusUpdate } of (await hire(url, 'slow', 'ada', dialect)).stream('Go.')) {
          release('ok');
          states.push(statusUpdate?.status.state);
        }
        return states.at(-1) === 'TASK_STATE_COMPLETED';
      },
    ]),
  ),
  async MCP({ url, release }) {
    const { call } = await overHttp(url, 'ada');
    return !(await call('desk_wait', {}, onProgress(release))).isError;
  },
  async 'MCP over HTTP+SSE'({ url, release }) {
    const { call } = await connect(new SSEClientTransport(new URL(`${url}/mcp/sse`), bearer('ada')));
    return !(await call('desk_wait', {}, onProgress(release))).isError;
  },
};

test.for(Object.keys(LISTENERS))('%s streams live under a prefix, behind a parser and compression', async (name) => {
  const host = await mount({ expose: ALL });
  expect((await host.as('ada').get('/api/runs')).headers.get('content-encoding')).toBe('gzip');
  expect(await LISTENERS[name](host)).toBe(true);
});

test("MCP's challenge leads to its metadata under the prefix", async () => {
  const { url, api } = await mount({ expose: ['mcp'], authenticate: undefined });
  const [, metadata] = /resource_metadata="(.*?)"/.exec((await api('POST', '/mcp')).headers.get('www-authenticate'));
  expect(await (await fetch(metadata)).json()).toMatchObject({ resource: `${url}/mcp` });
});
