import { CopilotKitCore, ProxiedCopilotRuntimeAgent } from '@copilotkit/core';
import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { serve } from '../harness/server.ts';
import { mount } from '../mounting/host.ts';
import { refusal } from '../rest/shop.ts';

/** CopilotKit's own client, as a page that has just loaded has it. */
function client(url, agentId, token, tools = []) {
  const headers = { authorization: `Bearer ${token}` };
  const agent = new ProxiedCopilotRuntimeAgent({ runtimeUrl: `${url}/api/copilotkit`, agentId, threadId: 't' });
  // Outside a browser it does not ask the runtime for its agents.
  const copilotkit = new CopilotKitCore({ headers, tools, agents__unsafe_dev_only: { [agentId]: agent } });
  const errors = [];
  copilotkit.subscribe({ onError: ({ error }) => errors.push(error.message) });
  return {
    agent,
    errors,
    lines: () => agent.messages.flatMap(({ role, content }) => (role !== 'activity' && content) || []),
    connect: () => copilotkit.connectAgent({ agent }),
    run: (more) => copilotkit.runAgent({ agent, ...more }),
    say(content, more) {
      agent.addMessage({ id: crypto.randomUUID(), role: 'user', content });
      return this.run(more);
    },
  };
}

async function serveTill() {
  const pay = tool({ input: z.object({}), approval: true, run: () => 'Receipt 7' });
  const model = scriptedModel(({ userText, toolResults: [result] }) =>
    result ? `Got ${result.text}` : { toolCalls: [{ name: userText, input: {} }] },
  );
  const till = agent({ name: 'till', model, services: [service({ name: 'till', tools: { pay } })] });
  const server = await serve(app({ agents: [till] }));
  const token = await server.token('ada');
  const post = (path, body) => server.api('POST', `/api/copilotkit/agent/till/${path}`, { token, body });
  return { post, page: (tools) => client(server.url, 'till', token, tools) };
}

const approvalOf = ({ id }) => [{ interruptId: id, status: 'resolved', payload: { approved: true } }];

test('info lists only the agents that the caller may start, and turns telemetry off', async () => {
  const { as } = await mount();
  const infoFor = async (name) => (await as(name).get('/api/copilotkit/info')).body;
  expect(await infoFor('ada')).toMatchObject({ telemetryDisabled: true, agents: { clerk: {}, audit: {} } });
  expect(Object.keys((await infoFor('max')).agents).sort()).toEqual(['lead', 'payer', 'slow']);
});

test('to anyone else, a thread under way is empty, and cannot be stopped or joined', async () => {
  const { url, as, release } = await mount();
  const messages = [{ id: 'm', role: 'user', content: 'Hi' }];
  const ada = client(url, 'slow', 'ada');
  const running = ada.say('Go.', { runId: 'r' });
  await expect.poll(ada.lines).toContain('Halfway.');
  for (const name of ['max', 'namesake', 'rivalAdmin', 'tenantless']) {
    const stranger = client(url, 'slow', name);
    await stranger.connect();
    expect([stranger.lines(), stranger.errors], name).toEqual([[], []]);
    await as(name).post('/api/copilotkit/agent/payer/run', { threadId: name, messages });
    for (const [thread, body] of [
      ['t', {}],
      ['t', { runId: 'r' }],
      [name, { runId: 'r' }],
    ]) {
      expect((await as(name).post(`/api/copilotkit/agent/slow/stop/${thread}`, body)).body).toEqual({ stopped: false });
    }
    expect((await as(name).post('/api/copilotkit/agent/slow/run', { threadId: 't', messages })).status).toBe(409);
  }
  release('ok');
  await running;
  expect(ada.lines()).toEqual(['Go.', 'Halfway.', 'ok', 'Done.']);
});

test("an approval that useInterrupt files as the call's result gives way to the true result", async () => {
  const { page } = await serveTill();
  const ada = page();
  await ada.say('till.pay');
  const [interrupt] = ada.agent.pendingInterrupts;
  ada.agent.addMessage({ id: 'filed', role: 'tool', toolCallId: interrupt.toolCallId, content: '{"approved":true}' });
  await ada.run({ resume: approvalOf(interrupt) });
  expect(ada.lines()).toEqual(['till.pay', 'Receipt 7', 'Got Receipt 7']);
});

test('connecting answers nothing and starts nothing, and a late Stop spares the next run', async () => {
  const { page, post } = await serveTill();
  const ada = page();
  await ada.say('till.pay', { runId: 'first' });
  const [interrupt] = ada.agent.pendingInterrupts;
  const messages = [{ id: 'new', role: 'user', content: 'Something new' }];
  const { text } = await post('connect', { threadId: 't', messages, resume: approvalOf(interrupt) });
  expect(text).toContain(interrupt.id);
  expect(text).not.toMatch(/Receipt|Something new/);

  expect((await post('stop/t', {})).body).toEqual({ stopped: true });
  await expect.poll(() => ada.connect().then(() => ada.agent.pendingInterrupts)).toEqual([]);
  await ada.say('till.pay');
  expect((await post('stop/t', { runId: 'first' })).body).toEqual({ stopped: false });
  expect(await post('stop/t', { run_id: 'first' })).toMatchObject(refusal(400, 'VALIDATION_FAILED'));
  expect(await post('connect', {})).toMatchObject(refusal(400, 'VALIDATION_FAILED', 'threadId'));
  await ada.run({ resume: approvalOf(ada.agent.pendingInterrupts[0]) });
  expect([ada.lines().at(-1), ada.errors]).toEqual(['Got Receipt 7', []]);
});

test("a human-in-the-loop tool's prompt comes back after a reload, and its answer finishes the run", async () => {
  const { page } = await serveTill();
  const pick = (handler) => [{ name: 'pick', type: 'human-in-the-loop', parameters: z.object({}), handler }];
  await new Promise((prompted) => page(pick(() => new Promise(prompted))).say('pick'));
  const reloaded = page(pick(async () => 'blue'));
  await reloaded.connect();
  await expect.poll(reloaded.lines).toEqual(['pick', 'blue', 'Got blue']);
  await expect.poll(() => reloaded.agent.isRunning).toBe(false);
});
