import { agent, app, service, start, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { answer, Client } from '../agui/client.ts';
import { serve } from '../harness/server.ts';
import { openBank, pay } from '../library/bank.ts';
import { expectRebuildable } from '../memory/desk.ts';

const stepsOf = (statuses) => Object.entries(statuses).map(([task, status]) => ({ task, status }));
const plan = (statuses) => ({ name: 'plan', input: { steps: stepsOf(statuses) } });
const ask = (prompt = 'Which account?') => ({ name: 'request_input', input: { prompt } });
const calls = (...toolCalls) => ({ toolCalls });

async function serveTeller(script) {
  const model = scriptedModel(script);
  const served = await serve(app({ agents: [agent({ name: 'teller', model, plan: true, requestInput: true })] }));
  const token = await served.token('ada');
  const connect = () => new Client({ origin: served.url, agent: 'teller', token, threadId: 't' });
  return { model, connect, api: (method, path, body) => served.api(method, path, { token, body }) };
}

test('an answer is sent back while a step is open, and the model is shown its plan', async () => {
  const model = scriptedModel([
    calls(plan({ Pay: undefined })),
    'Early.',
    calls(pay(), plan({ Pay: 'done' })),
    'Paid.',
  ]);
  const bank = await openBank({ agent: { model, plan: true } });
  const run = await bank.ask({ threadId: 't' });
  expect(run).toMatchObject({ status: 'success', output: 'Paid.', plan: stepsOf({ Pay: 'done' }) });
  expect(model.requests[0].tools).toEqual(['bank_pay', 'plan']);
  expect(model.requests[1].system).toContain('[{"task":"Pay","status":"pending"}]');
  expect(model.requests[2].userText).toContain('still has open steps');
  expect(await bank.events(run.id, 'PlanRecorded')).toHaveLength(2);
  expect((await bank.runtime.messages('t')).filter(({ role }) => role === 'user')).toHaveLength(1);
  await expectRebuildable(bank.log);
});

test('a run that keeps leaving a step open fails, and the next run has no plan', async () => {
  const model = scriptedModel(({ userText, toolResults }) =>
    userText === 'Pay.' && toolResults.length === 0 ? calls(plan({ Look: 'done', Pay: 'in_progress' })) : 'All done.',
  );
  const bank = await openBank({ agent: { model, plan: true }, env: { LIMIT_PLAN_REMINDERS: '2' } });
  const { error } = await bank.ask({ threadId: 't' });
  expect(error).toEqual({ code: 'plan_incomplete', message: expect.stringContaining('open: ["Pay"]') });
  expect(model.requests).toHaveLength(4);
  const next = await bank.runtime.run('teller', 'Hello.', { threadId: 't' });
  expect([next.status, next.plan]).toEqual(['success', undefined]);
});

test('calls of built-in tools pass the guards, and each gets a result', async () => {
  const approve = ({ tool }) => (tool === 'request_input' ? { deny: 'No questions.' } : 'allow');
  const done = [plan({ Pay: 'done' })];
  const turns = [done, [plan({ Pay: 'pending' }), plan({ Pay: 'soon' }), ask(), ask(' ')], done];
  const bank = await openBank({ agent: { plan: true, requestInput: true, approve, loopLimit: 1 }, turns });
  const run = await bank.ask();
  expect(run).toMatchObject({ status: 'success', plan: stepsOf({ Pay: 'done' }) });
  expect((await bank.endings(run.id)).sort()).toEqual([
    ...['denied', 'invalid_input', 'invalid_input', 'loop_limit', 'plan_conflict'].map((code) => `refused:${code}`),
    'success',
  ]);
});

test('an agent has neither tool unless it asks, and no tool of its own may take their names', async () => {
  const bank = await openBank({ turns: [[plan({ Pay: 'pending' }), ask()]] });
  expect(await bank.endings((await bank.ask()).id)).toEqual(['refused:unknown_tool', 'refused:unknown_tool']);
  const services = [service({ name: 'request', tools: { input: tool({ input: z.object({}), run: () => 1 }) } })];
  await expect(start(app({ agents: [agent({ name: 'a', services, requestInput: true })] }))).rejects.toThrow(
    'two tools are request_input',
  );
});

test('over AG-UI the plan is one activity, also for a client that attaches, and a question is an interrupt', async () => {
  const teller = await serveTeller([
    calls(plan({ Ask: 'pending' })),
    calls(ask()),
    calls(plan({ Ask: 'done' })),
    'Ok.',
  ]);
  const plansOf = ({ messages }) =>
    messages.filter(({ activityType }) => activityType === 'plan').map(({ content }) => content.steps);
  const client = teller.connect();
  const { runId } = await client.say('Pay.', {}, 'interrupt');
  const [interrupt] = client.pendingInterrupts;
  expect(interrupt).toMatchObject({ reason: 'input_required', message: 'Which account?' });
  expect(plansOf(client)).toEqual([stepsOf({ Ask: 'pending' })]);

  const [watcher, returner] = [teller.connect(), teller.connect()];
  await watcher.watch(runId).finish();
  await returner.send({}, 'interrupt');
  expect([plansOf(watcher), plansOf(returner)]).toEqual([plansOf(client), plansOf(client)]);

  await client.send({ resume: [answer(interrupt, 'Savings')] });
  expect(teller.model.requests[2].toolResults).toMatchObject([{ name: 'request_input', text: 'Savings' }]);
  expect(plansOf(client)).toEqual([stepsOf({ Ask: 'done' })]);
});

test('over REST the run shows its plan and its question, and takes the answer', async () => {
  const { api, model } = await serveTeller([calls(plan({ Ask: 'done' }), ask()), 'Ok.']);
  const { run_id } = (await api('POST', '/api/runs', { agent_code: 'teller', input: { message: 'Pay.' } })).body.data;
  const read = async () => (await api('GET', `/api/runs/${run_id}`)).body.data;
  await expect.poll(read).toMatchObject({
    status: 'waiting_input',
    plan: stepsOf({ Ask: 'done' }),
    interrupts: [{ reason: 'input_required', tool: 'request_input', message: 'Which account?' }],
  });
  await api('POST', `/api/runs/${run_id}/resume`, { resume: [answer((await read()).interrupts[0], { account: 7 })] });
  await expect.poll(read).toMatchObject({ status: 'success' });
  expect(model.requests[1].toolResults[1].value).toEqual({ account: 7 });
});

test('a question outlasts a restart, and one that is passed over or cancelled with its run still has a result', async () => {
  const options = { agent: { requestInput: true }, turns: [[ask()]] };
  const before = await openBank(options);
  const { id, interrupts } = await before.ask({ threadId: 't' });
  await before.runtime.stop();
  const bank = await openBank({ ...options, env: before.env });
  await bank.runtime.resume(id, [{ interruptId: interrupts[0].id, status: 'cancelled' }]);
  expect(bank.told()).toEqual([{ code: 'cancelled', error: 'The person did not answer.' }]);
  await bank.runtime.cancel((await bank.ask({ threadId: 't' })).id);
  expect((await bank.runtime.messages('t')).at(-1)).toMatchObject({ role: 'tool', failed: true });
});
