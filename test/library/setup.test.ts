import { readFileSync } from 'node:fs';
import { SetupError, start } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { z as zod3 } from 'zod/v3';
import { DEFAULT_LIMITS } from '../../aggregates/limits.ts';
import { limitVariable } from '../../src/settings/limits.ts';
import { readSettings } from '../../src/settings.ts';
import { open } from '../harness/server.ts';
import { openBank } from './bank.ts';

const model = scriptedModel(['Hi.']);
const good = { input: z.object({}), run() {} };
const withAgent = (options = {}) => ({ agents: [{ name: 'a', model, ...options }] });
const withServices = (...services) => withAgent({ services });
const withTool = (options) => withServices({ name: 's', tools: { t: { ...good, ...options } } });

async function failureOf(starting) {
  const error = await starting.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).not.toMatch(/\n/);
  return error.message;
}

test.each([
  [/^The app: .*expected object/, undefined],
  [/^The app: agents: must list/, { agents: [] }],
  [/^The app: .*"agent"/, { ...withAgent(), agent: [] }],
  [/^The app: agents.0: /, { agents: [undefined] }],
  [/^The app: two agents are named a/, { agents: [...withAgent().agents, ...withAgent().agents] }],
  [/^Agent a: .*"aprove"/, withAgent({ aprove() {} })],
  [/^Agent a: .*"tools"/, withAgent({ tools: [good] })],
  [/^Agent a b: name: /, withAgent({ name: 'a\nb' })],
  [/^Agent a: No model provider is set up/, withAgent({ model: undefined })],
  [/^Agent a: .*ANTHROPIC_API_KEY/, withAgent({ model: 'anthropic/claude' })],
  [/^Agent a: model: .*v2 or v3/, withAgent({ model: { ...model, specificationVersion: 'v1' } })],
  [/^Agent a: maxSteps: /, withAgent({ maxSteps: 0 })],
  [/^Agent a: budget.tokens: /, withAgent({ budget: { tokens: Number.NaN } })],
  [/^Agent a: memory: /, withAgent({ memory: 50 })],
  [/^Agent a: wrap: /, withAgent({ wrap: [undefined] })],
  [/^Agent a: output: Date/, withAgent({ output: z.date() })],
  [/^Agent a: services.0: /, withServices(good)],
  [
    /^Agent a: two services are named s/,
    withServices({ name: 's', tools: { a: good } }, { name: 's', tools: { b: good } }),
  ],
  [
    /^Agent a: the tools a.b_c and a_b.c/,
    withServices({ name: 'a', tools: { b_c: good } }, { name: 'a_b', tools: { c: good } }),
  ],
  [/^Service frontend: name: is reserved/, withServices({ name: 'frontend', tools: {} })],
  [/^Service s: tools: /, withServices({ name: 's', tools: [good] })],
  [/^Tool s.a.b: models need/, withServices({ name: 's', tools: { 'a.b': good } })],
  [/^Tool s.t: .*"aproval"/, withTool({ aproval: true })],
  [/^Tool s.t: approval: /, withTool({ approval: 'always' })],
  [/^Tool s.t: input: must be a zod 4 schema/, withTool({ input: zod3.object({}) })],
  [/^Tool s.t: input: must be a zod 4 schema/, withTool({ input: { type: 'object' } })],
  [/^Tool s.t: input: must be a z.object/, withTool({ input: z.string() })],
  [/^Tool s.t: input: BigInt/, withTool({ input: z.object({ cents: z.bigint() }) })],
  [/^Tool s.t: input: .*zod 4/, withTool({ input: z.object({ id: zod3.string() }) })],
  [/^Tool s.t: run: must be a function/, withTool({ run: undefined })],
  [/^Tool s.t: retry: could repeat a side effect/, withTool({ retry: { attempts: 2 } })],
  [/^Tool s.t: timeoutMs: /, withTool({ timeoutMs: '5s' })],
  [/^Tool s.t: scopes.0: /, withTool({ scopes: ['a b'] })],
  [/^Tool s.t: examples.0: /, withTool({ examples: [{ cents: 1n }] })],
])('a mistake in the app stops the start with %s', async (message, app) => {
  expect(await failureOf(open(app))).toMatch(message);
});

test.each([
  ['SERVER_PORT', '80a'],
  ['SERVER_PORT', '65536'],
  ['SERVER_PORT', 8080],
  ['WORKER_LEASE_SECONDS', '0'],
  ['LIMIT_MODEL_TURNS', '-1'],
  ['LIMIT_MODEL_TURNS', '1.5'],
  ['LIMIT_BODY_BYTES', '32MB'],
  ['LIMIT_JSON_DEPTH', '100000'],
  ['LOG_LEVEL', 'loud'],
  ['CORS_ORIGINS', '*'],
  ['JWT_JWKS_URL', 'hunter2'],
  ['MODEL_BASE_URL_X', 'hunter2'],
  ['EVENT_STORE_URL', 'oracle://ada:hunter2@127.0.0.1/db'],
  ['READ_MODEL_URL', 'oracle://ada:hunter2@127.0.0.1/db'],
])('%s=%j stops the start by name, and shows no password', async (name, value) => {
  const message = await failureOf(open(withAgent(), { env: { [name]: value } }));
  expect(message).toContain(name);
  expect(message).not.toContain('hunter2');
});

test('a misspelt option of start is refused', async () => {
  expect(await failureOf(start(withAgent(), { evn: {} }))).toContain('"evn"');
});

test.each([
  ['zod/mini', mini.object({ amount: mini.number() })],
  ['a schema with an id', z.object({ amount: z.number() }).meta({ id: 'Payment' })],
])('%s serves as an input', async (_name, input) => {
  const bank = await openBank({ tool: { input } });
  await bank.ask();
  expect(bank.told()).toEqual(['paid']);
});

const manual = readFileSync(new URL('../../docs/settings.md', import.meta.url), 'utf8');
const listed = Object.fromEntries(
  [...manual.matchAll(/^\| `(\w+)` \| `([^`]+)`/gm)].map(([, name, value]) => [name, value]),
);

test('the manual lists each limit with its true default', () => {
  const limits = Object.entries(DEFAULT_LIMITS).map(([limit, value]) => [limitVariable(limit), String(value)]);
  expect(
    Object.entries(listed)
      .filter(([name]) => name.startsWith('LIMIT_'))
      .sort(),
  ).toEqual(limits.sort());
});

test('the manual names every variable that is read, and its defaults change nothing', () => {
  const read = [];
  const defaults = readSettings(new Proxy({}, { get: (_env, name) => void read.push(name) }));
  expect(read.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
  expect({ ...readSettings(listed), providers: null }).toEqual({ ...defaults, providers: null });
});
