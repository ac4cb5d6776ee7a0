import Database from 'better-sqlite3';
import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { cannotReplay } from '../harness/replaying.ts';
import { serve } from '../harness/server.ts';
import { approvalOf, openShop, refusal } from '../rest/shop.ts';

async function asAdmin(definition, env = {}) {
  const server = await serve(definition, { env });
  const token = await server.token('root', { roles: ['admin'] });
  const get = (path) => server.api('GET', path, { token });
  return { ...server, get, read: async (path) => (await get(path)).body.data };
}

test('a run, its steps and its graph can be read as they stood at each version', async () => {
  const ada = await (await openShop()).as('ada');
  const waiting = await ada.run('support', { run_id: 'r', thread_id: 't' });
  const parts = ['', '/steps', '/timeline', '/workflow'];
  const readAll = (search) => Promise.all(parts.map((part) => ada.read(`/api/runs/r${part}${search}`)));
  const then = await readAll('');
  await ada.post('/api/runs/r/resume', approvalOf(waiting));
  const ended = await ada.reach('r', 'success');

  expect(await readAll(`?version=${waiting.version}`)).toEqual(then);
  expect(await readAll(`?version=${ended.version}`)).toEqual(await readAll(''));
  expect(await ada.read('/api/runs/r/events')).toHaveLength(ended.version);
  const statuses = [];
  for (let version = 1; version <= ended.version; version++) {
    const run = await ada.read(`/api/runs/r?version=${version}`);
    expect(run).toMatchObject({ version, output: version === ended.version ? 'Done.' : null });
    if (run.status !== statuses.at(-1)) statuses.push(run.status);
  }
  expect(statuses).toEqual(['queued', 'running', 'waiting_input', 'queued', 'running', 'success']);

  const beyond = await ada.get(`/api/runs/r?version=${ended.version + 1}`);
  expect(beyond).toMatchObject(refusal(400, 'VALIDATION_FAILED', `from 1 to ${ended.version}`));
  for (const version of ['0', '-1', '1.5', '1e1', 'last', '9'.repeat(30)]) {
    expect(await ada.get(`/api/runs/r?version=${version}`), version).toMatchObject({ status: 400 });
  }
  expect(await ada.read('/api/runs/r/steps?step_key=support/call-1')).toMatchObject([{ output: { refundNumber: 1 } }]);
  expect(await ada.read('/api/runs/r/steps?step_key=nothing')).toEqual([]);
});

test('a long run gives the same past in whatever order it is asked for', async () => {
  const steps = (start) => start.map('all', { items: 'input', steps: (each) => each.step('one', (n) => n) });
  const { runtime, read } = await asAdmin(app({ flows: [flow({ name: 'wide', steps })] }));
  const { id } = await runtime.run('wide', Array(400).fill(1));
  const events = [1, 1001, 2001].map((first) => read(`/api/runs/${id}/events?limit=1000&cursor=${first - 1}`));
  const all = (await Promise.all(events)).flat();
  for (const version of [2049, 1024, 7, 2048, 1025, 1023]) {
    const ended = all.slice(0, version).filter(({ type }) => type === 'StepEnded');
    const timeline = await read(`/api/runs/${id}/timeline?version=${version}`);
    expect(timeline.run.version).toBe(version);
    expect(timeline.steps.filter(({ finished_at }) => finished_at)).toHaveLength(ended.length);
  }
});

/** Fails its first try, sets the shared state with a tool, and answers. `heard` is each request as the model got it. */
function noteTaker() {
  const heard = [];
  const model = scriptedModel(({ system, messages, tools, toolResults }) => {
    heard.push({ system, roles: messages.map(({ role }) => role), tools });
    if (heard.length === 1) return 'not JSON';
    return toolResults.length > 0 ? { output: { ok: true } } : { toolCalls: [{ name: 'pad.note', input: {} }] };
  });
  const note = tool({
    description: 'Take a note.',
    input: z.object({}),
    run: (_input, { setState }) => setState({ notes: heard.length }) ?? 'noted',
  });
  const services = [service({ name: 'pad', tools: { note } })];
  const output = z.object({ ok: z.boolean() });
  return {
    heard,
    definition: app({ agents: [agent({ name: 'scribe', instructions: 'Be brief.', model, services, output })] }),
  };
}

test('each request is rebuilt as the model got it, though the state and the thread have moved on', async () => {
  const { heard, definition } = noteTaker();
  const { runtime, read, get } = await asAdmin(definition);
  const runs = [
    await runtime.run('scribe', 'One', { threadId: 't' }),
    await runtime.run('scribe', 'Two', { threadId: 't' }),
  ];
  const rebuilt = [];
  for (const { id } of runs) {
    for (const { step_type, step_key, attempt } of await read(`/api/runs/${id}/steps`)) {
      if (step_type === 'model')
        rebuilt.push(await read(`/api/runs/${id}/request?step_key=${step_key}&attempt=${attempt}`));
    }
  }
  expect(new Set(heard.map(({ system }) => system)).size).toBe(3);
  expect(
    rebuilt.map(({ system, messages, tools }) => ({
      system,
      roles: messages.map(({ role }) => role),
      tools: tools.map(({ name }) => name),
    })),
  ).toEqual(heard);
  expect(rebuilt.map(({ verified }) => verified)).toEqual(heard.map(() => true));
  expect(rebuilt.at(-1).messages.slice(-3)).toMatchObject([
    { role: 'user', content: 'Two' },
    { role: 'assistant', parts: [{ type: 'call', name: 'pad_note', arguments: '{}' }] },
    { role: 'tool', name: 'pad_note', content: 'noted', failed: false },
  ]);

  const path = `/api/runs/${runs[1].id}/request`;
  expect(await read(path)).toEqual(rebuilt.at(-1));
  const choices = refusal(400, 'VALIDATION_FAILED', 'scribe/turn-1, scribe/turn-2');
  expect(await get(`${path}?step_key=scribe/call-1`)).toMatchObject(choices);
  expect(await get(`${path}?attempt=2`)).toMatchObject(refusal(400, 'VALIDATION_FAILED', 'from 1 to 1'));
});

test('a request is rebuilt though other branches change the shared state as it starts', async () => {
  const heard = new Map();
  const model = scriptedModel(({ userText, system }) => heard.set(userText, system) && 'Seen.');
  const mark = (n, { setState }) => setState({ last: n }) ?? n;
  const item = (each) => each.step('mark', mark).llm('look', { prompt: '{{ steps.mark }}' });
  const wide = flow({ name: 'wide', model, steps: (start) => start.map('all', { items: 'input', steps: item }) });
  const { runtime, read } = await asAdmin(app({ flows: [wide] }));
  const { id } = await runtime.run('wide', [0, 1, 2, 3]);
  for (const n of ['0', '1', '2', '3']) {
    const request = await read(`/api/runs/${id}/request?step_key=all/${n}/look/turn-1`);
    expect(request).toMatchObject({ verified: true, system: heard.get(n) });
  }
});

test('a request whose digest is not the recorded one says so', async () => {
  cannotReplay('Its record is tampered with.');
  const definition = app({ agents: [agent({ name: 'echo', model: scriptedModel(['Hi.']) })] });
  const first = await asAdmin(definition);
  const { id } = await first.runtime.run('echo', 'The original');
  await first.runtime.stop();
  new Database(first.env.EVENT_STORE_URL.slice('sqlite:'.length))
    .exec("update events set content = replace(content, 'original', 'forgery!')")
    .close();
  const second = await asAdmin(definition, first.env);
  expect(await second.read(`/api/runs/${id}/request`)).toMatchObject({
    verified: false,
    messages: [{ content: 'The forgery!' }],
  });
});

test('the request of a model that is still answering has no digest to be checked against', async () => {
  const model = scriptedModel(({ signal }) => new Promise((_, reject) => signal.addEventListener('abort', reject)));
  const { api, token, read } = await asAdmin(app({ agents: [agent({ name: 'slow', instructions: 'Wait.', model })] }));
  await api('POST', '/api/runs', { token: await token('ada'), body: { agent_code: 'slow', run_id: 'r', input: 'Hi' } });
  await expect.poll(() => read('/api/runs/r/request')).toMatchObject({ system: 'Wait.', verified: null, model: null });
});

test("a timeline names the runs that do its steps' work", async () => {
  const helper = agent({
    name: 'helper',
    model: scriptedModel([{ text: 'Done.', usage: { inputTokens: 7, outputTokens: 2 } }]),
  });
  const boss = flow({
    name: 'boss',
    steps: (start) => start.agent('ask', { to: helper }),
  });
  const { runtime, read } = await asAdmin(app({ agents: [helper], flows: [boss] }));
  const { id } = await runtime.run('boss', 'Work');
  const { steps } = await read(`/api/runs/${id}/timeline`);
  const child = await read(`/api/runs/${steps.at(-1).child_run_id}/timeline`);
  expect(child.run).toMatchObject({ agent_code: 'helper', parent_run_id: id });
  expect(child.steps.at(-1)).toMatchObject({ step_type: 'model', attempts: 1, input_tokens: 7, output_tokens: 2 });

  const ada = await (await openShop()).as('ada');
  await ada.post('/api/runs', { agent_code: 'managed', run_id: 'r', thread_id: 't', input: 'Refund' });
  await ada.reach('r', 'success');
  const deferred = (await ada.read('/api/runs/r/timeline')).steps.find(({ status }) => status === 'deferred');
  expect(await ada.read(`/api/runs/${deferred.child_run_id}`)).toMatchObject({ parent_run_id: 'r' });
});
