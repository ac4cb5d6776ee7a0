import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { agent, app, evaluator, flow, service, tool } from '../../../src/index.ts';
import { scriptedModel } from '../../../src/testing/index.ts';

/** It seals the store's local callbacks, and guards nothing. */
export const ENV = { REFOLD_SECRET: 'not-a-secret-only-for-the-kept-store' };

const HOUR_MS = 3_600_000;
const APPROVE = { approved: true };

/** By run id: how the run stands in the store, the answer that it needs, and what it then ends with. */
export const PAUSED = {
  approval: { status: 'waiting_input', answer: APPROVE, output: 'Got refunded' },
  queued: { status: 'queued', output: 'Heard Next' },
  'approval-by-another': { status: 'waiting_input', answer: APPROVE, output: 'Got granted' },
  question: { status: 'waiting_input', answer: 'Friday', output: 'Got Friday' },
  'flow-question': { status: 'waiting_input', answer: { ok: true }, output: { ok: true } },
  'front-end-tool': { status: 'waiting_input', answer: { result: 'blue' }, output: 'Got blue' },
  'unknown-outcome': { status: 'waiting_input', answer: { action: 'done', result: 'sent' }, output: 'Got sent' },
  sleep: { status: 'waiting_external', output: 'woke' },
  'retry-delay': { status: 'waiting_external', output: 'up' },
  delegation: { status: 'waiting_external', output: 'Got woke' },
  group: { status: 'waiting_external', output: ['Heard Hello', 'woke'] },
  'delegated-approval': { status: 'waiting_input', answer: APPROVE, output: 'Got Got refunded' },
  'dead-worker': { status: 'running', output: 'Got paid' },
  'paused-agent': { status: 'queued', output: 'Heard Hello' },
};

/** The tools that take effect after the store is opened. One refund is a local child's, and one grant a deferred call's. */
export const EFFECTS = ['grant', 'grant', 'pay', 'refund', 'refund'];

/** While `world.isDown`, some tools hang or fail. */
export function createApp(world = { isDown: false, effects: [] as string[] }) {
  const input = z.object({});
  const effect = (name: string, result: string) => () => {
    world.effects.push(name);
    return result;
  };
  const hanging = (name: string, result: string) => () =>
    world.isDown ? new Promise<string>(() => {}) : effect(name, result)();
  const approved = { input, approval: true, approvalTimeoutMs: 72 * HOUR_MS };
  const bank = service({
    name: 'bank',
    tools: {
      refund: tool({ ...approved, run: effect('refund', 'refunded') }),
      grant: tool({ ...approved, approverScope: 'grants', run: effect('grant', 'granted') }),
      pay: tool({ input, idempotent: true, run: hanging('pay', 'paid') }),
      wire: tool({ input, run: hanging('wire', 'wired') }),
      late: tool({ input, timeoutMs: 20, run: () => sleep(200, 'late') }),
      note: tool({ input, run: (_input, { setState }) => setState({ noted: true }) }),
      ping: tool({
        input,
        readOnly: true,
        run: () => (world.isDown ? Promise.reject(new Error('It is down.')) : 'up'),
      }),
    },
  });
  // A message that is a JSON list names the calls to make.
  const model = scriptedModel(({ userText, toolResults: [result] }) => {
    const usage = { inputTokens: 10, outputTokens: 2 };
    if (result) return { text: `Got ${result.value}`, usage };
    return userText.startsWith('[{"name"')
      ? { toolCalls: JSON.parse(userText), usage }
      : `Heard ${userText.slice(0, 40)}`;
  });
  const clerk = agent({ name: 'clerk', model, services: [bank] });
  const nap = flow({ name: 'nap', steps: (start) => start.sleep('wait', { ms: HOUR_MS }).step('wake', () => 'woke') });
  return app({
    agents: [
      clerk,
      agent({ name: 'teller', model, services: [bank], plan: true, requestInput: true, delegates: [clerk, nap] }),
      agent({ name: 'diarist', model, memory: { messages: 2, summarize: true } }),
      agent({ name: 'resting', model }),
    ],
    flows: [
      nap,
      flow({
        name: 'panel',
        steps: (start) =>
          start
            .group('all', { members: { clerk, nap }, input: 'Hello' })
            .step('results', ({ members }) => members.map(({ result }) => result)),
      }),
      flow({
        name: 'review',
        steps: (start) => start.ask('check', { message: 'Publish?', answer: z.object({ ok: z.boolean() }) }),
      }),
      flow({
        name: 'patient',
        steps: (start) =>
          start.tool('ping', { service: bank, tool: 'ping', input: {}, retry: { attempts: 2, delayMs: HOUR_MS } }),
      }),
      flow({
        name: 'fragile',
        steps: (start) =>
          start
            .step('first', () => 1)
            .sleep('beside', { after: 'first', ms: 100 })
            .tool('ping', { after: 'first', when: 'steps.first == 1', service: bank, tool: 'ping', input: {} }),
      }),
      flow({
        name: 'wide',
        steps: (start) =>
          start.map('each', {
            items: 'input.items',
            steps: (each) => each.step('never', { when: 'false', run: () => 0 }),
          }),
      }),
      flow({
        name: 'yearly',
        on: { cron: '0 0 1 1 *' },
        steps: (start) => start.step('greet', () => 'Happy new year'),
      }),
      flow({ name: 'listener', on: { topic: 'news' }, steps: (start) => start.step('read', () => 'read') }),
    ],
    on: { approvalRequested: () => {} },
    evaluators: [evaluator({ name: 'polite', agents: ['diarist'], sample: 1, score: () => 1 })],
    release: '0.1',
  });
}
