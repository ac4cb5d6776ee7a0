import { once } from 'node:events';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel, testApp } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { readSettings } from '../../src/settings.ts';
import { project } from '../cli/refold.ts';
import { send } from '../rest/raw-http.ts';

const [KIB, MIB, MINUTE_MS, DAY_MS] = [1024, 1024 * 1024, 60_000, 86_400_000];

const LIMITS = {
  LIMIT_BODY_BYTES: ['bodyBytes', 32 * MIB],
  LIMIT_JSON_DEPTH: ['jsonDepth', 64],
  LIMIT_TOOL_RESULT_BYTES: ['toolResultBytes', 8 * MIB],
  LIMIT_TOOL_RESULT_SEEN_BYTES: ['toolResultSeenBytes', 64 * KIB],
  LIMIT_MODEL_TURNS: ['modelTurns', 25],
  LIMIT_EQUAL_TOOL_CALLS: ['equalToolCalls', 3],
  LIMIT_GRAPH_NODES: ['graphNodes', 1000],
  LIMIT_MAP_ITEMS: ['mapItems', 10_000],
  LIMIT_RUN_STEPS: ['runSteps', 100_000],
  LIMIT_DELEGATION_DEPTH: ['delegationDepth', 8],
  LIMIT_GROUP_MEMBERS: ['groupMembers', 64],
  LIMIT_TOOL_TIMEOUT_MS: ['toolTimeoutMs', 5 * MINUTE_MS],
  LIMIT_MODEL_TIMEOUT_MS: ['modelTimeoutMs', 10 * MINUTE_MS],
  LIMIT_DELEGATION_TIMEOUT_MS: ['delegationTimeoutMs', 7 * DAY_MS],
  LIMIT_RUNS_PER_WORKER: ['runsPerWorker', 256],
  LIMIT_QUEUED_PER_THREAD: ['queuedPerThread', 16],
  LIMIT_LIVE_BUFFER_BYTES: ['liveBufferBytes', 4 * MIB],
};

test.each(Object.entries(LIMITS))('%s has its promised default, and can be set', (setting, [name, value]) => {
  expect(readSettings({}).limits[name]).toBe(value);
  expect(readSettings({ [setting]: String(2 * value) }).limits[name]).toBe(2 * value);
});

async function kitOf(parts, env) {
  const kit = await testApp(app(parts), { env: { LOG_LEVEL: 'silent', ...env } });
  onTestFinished(() => kit.stop());
  return kit;
}

/** Its model calls its one tool `turns` times, with `inputOf(turn)`, and then answers with the last result. */
async function runCaller(env, { run = () => 'ok', turns = 1, inputOf = () => ({}) }) {
  const work = tool({ input: z.looseObject({}), readOnly: true, run });
  const model = scriptedModel(({ messages, toolResults }) => {
    const turn = messages.filter(({ role }) => role === 'tool').length;
    return turn < turns ? { toolCalls: [{ name: 'shop.work', input: inputOf(turn) }] } : toolResults[0].text;
  });
  const kit = await kitOf(
    { agents: [agent({ name: 'caller', model, services: [service({ name: 'shop', tools: { work } })] })] },
    env,
  );
  return { ...(await kit.run('caller', 'Go.')), calls: kit.calls.length, turns: model.requests.length };
}

test('a model that never stops is asked LIMIT_MODEL_TURNS times', async () => {
  const run = await runCaller({ LIMIT_MODEL_TURNS: '4' }, { turns: Infinity, inputOf: (turn) => ({ turn }) });
  expect(run).toMatchObject({
    turns: 4,
    error: { code: 'max_steps', message: expect.stringMatching(/maxSteps.*LIMIT_MODEL_TURNS/) },
  });
});

test('an equal call runs LIMIT_EQUAL_TOOL_CALLS times', async () => {
  expect(await runCaller({ LIMIT_EQUAL_TOOL_CALLS: '2' }, { turns: 3 })).toMatchObject({
    calls: 2,
    turns: 4,
    output: expect.stringMatching(/loopLimit.*LIMIT_EQUAL_TOOL_CALLS/),
  });
});

test('a model sees LIMIT_TOOL_RESULT_SEEN_BYTES of a result, and that it was cut', async () => {
  const { output } = await runCaller({ LIMIT_TOOL_RESULT_SEEN_BYTES: '1000' }, { run: () => '#'.repeat(5000) });
  expect(output).toMatch(/^#{1000}[^#]*cut/i);
});

test('a tool that hangs is given up after LIMIT_TOOL_TIMEOUT_MS', async () => {
  const env = { LIMIT_TOOL_TIMEOUT_MS: '500', LIMIT_CANCEL_GRACE_MS: '1' };
  expect((await runCaller(env, { run: () => new Promise(() => {}) })).output).toMatch(
    /500 ms .*timeoutMs.*LIMIT_TOOL_TIMEOUT_MS/,
  );
});

const mapping = flow({
  name: 'mapping',
  steps: (start) => start.map('all', { items: 'input.items', steps: (each) => each.step('one', () => 1) }),
});
const items = (count) => ({ items: Array(count).fill(0) });

test('a map takes LIMIT_MAP_ITEMS items, and of one more runs none', async () => {
  const kit = await kitOf({ flows: [mapping] }, { LIMIT_MAP_ITEMS: '3' });
  expect((await kit.run('mapping', items(4))).error.message).toContain('LIMIT_MAP_ITEMS');
  expect(kit.calls).toEqual([]);
  expect((await kit.run('mapping', items(3))).output).toEqual([1, 1, 1]);
});

test('a flow is stopped once it passes LIMIT_RUN_STEPS', async () => {
  const kit = await kitOf({ flows: [mapping] }, { LIMIT_RUN_STEPS: '50' });
  expect((await kit.run('mapping', items(1000))).error.message).toContain('LIMIT_RUN_STEPS');
  expect(kit.calls.length).toBeLessThan(50);
});

test('a delegation ends at LIMIT_DELEGATION_TIMEOUT_MS, and not before', async () => {
  const slow = flow({ name: 'slow', steps: (start) => start.sleep('nap', { ms: DAY_MS }) });
  const boss = flow({ name: 'boss', steps: (start) => start.agent('ask', { to: slow }) });
  const kit = await kitOf({ flows: [slow, boss] }, { LIMIT_DELEGATION_TIMEOUT_MS: '5000' });
  const { id } = await kit.run('boss', 'Go.');
  await kit.advance(4999);
  expect((await kit.get(id)).status).toBe('waiting_external');
  await kit.advance(1);
  expect((await kit.get(id)).error).toEqual({
    code: 'timeout',
    message: expect.stringContaining('LIMIT_DELEGATION_TIMEOUT_MS'),
  });
});

const HEAP_MIB = 128;

const GREEDY = `
import { setImmediate as nextTick } from 'node:timers/promises';
import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';

const MIB = ${MIB};
const chatter = tool({ input: z.object({}), async run(_input, { progress }) {
  for (let line = 0; line < ${1.25 * HEAP_MIB * 256}; line++) {
    progress(Buffer.alloc(4096, String(line)).toString());
    if (line % 16 === 0) await nextTick();
  }
} });
const model = scriptedModel([{ toolCalls: [{ name: 'shop.chatter', input: {} }] }, 'Done.']);
export default app({
  agents: [agent({ name: 'chatty', model, services: [service({ name: 'shop', tools: { chatter } })] })],
  flows: [
    flow({ name: 'bulky', steps: (start) => start.step('make', { readOnly: true, run: () => 'x'.repeat(24 * MIB) }) }),
    flow({ name: 'wide', steps: (start) => start.map('all', { items: 'input.items', steps: (each) => each.step('one', () => 1) }) }),
  ],
});
`;

test(`with the default limits and a heap of ${HEAP_MIB} MiB, a server outlives what exceeds them`, async () => {
  const NODE_OPTIONS = `${process.env.NODE_OPTIONS} --max-old-space-size=${HEAP_MIB}`;
  const { url, api } = await project({ 'app.ts': GREEDY }).listening(['dev', 'app.ts'], { NODE_OPTIONS });
  const headers = { 'content-type': 'application/json' };
  const refusalOf = async (body, more) =>
    (await send(`${url}/api/runs`, { method: 'POST', headers: { ...headers, ...more }, body })).body.message;
  async function endOf(runId) {
    const read = async () => (await api('GET', `/api/runs/${runId}`)).body.data;
    await expect.poll(async () => (await read()).status).toMatch(/success|failed/);
    return read();
  }
  async function failureOf(agent_code, input) {
    await api('POST', '/api/runs', { body: { agent_code, run_id: agent_code, input } });
    return JSON.stringify({ ...(await endOf(agent_code)), input: undefined });
  }

  const zipped = Buffer.concat(Array(2 * HEAP_MIB).fill(gzipSync(Buffer.alloc(MIB, ' '))));
  expect(await refusalOf(zipped, { 'content-encoding': 'gzip' })).toContain('LIMIT_BODY_BYTES');
  expect(await refusalOf('['.repeat(15 * MIB) + ']'.repeat(15 * MIB))).toContain('LIMIT_JSON_DEPTH');
  expect(await failureOf('bulky', 'Go.')).toContain('LIMIT_TOOL_RESULT_BYTES');
  expect(await failureOf('wide', items(10_001))).toContain('LIMIT_MAP_ITEMS');

  const body = JSON.stringify({ runId: 'chatty', messages: [{ id: 'm', role: 'user', content: 'Go.' }] });
  const [unread] = await once(
    request(`${url}/api/agents/chatty/agui`, { method: 'POST', headers }).end(body),
    'response',
  );
  expect((await endOf('chatty')).status).toBe('success');
  await expect(unread.toArray()).rejects.toThrow('aborted');
});
