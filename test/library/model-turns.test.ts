import { scriptedModel } from 'refold/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { evolve } from '../../aggregates/run/evolve.ts';
import { initial } from '../../aggregates/run/state.ts';
import * as threads from '../../aggregates/thread/state.ts';
import { modelRequestOf, requestDigestOf } from '../../projections/model-request.ts';
import { cannotReplay } from '../harness/replaying.ts';
import { ada, answer, never, openBank, pay } from './bank.ts';

describe('structured output', () => {
  const output = z.object({ total: z.number(), currency: z.string().default('EUR') });

  test('the model is told what was wrong, and only its good answer joins the thread', async () => {
    const model = scriptedModel(['Five.', { output: { total: '5' } }, '```JSON\r\n{"total":5}\r\n```\n']);
    const bank = await openBank({ agent: { output, model } });
    expect((await bank.ask({ threadId: 't' })).output).toEqual({ total: 5, currency: 'EUR' });
    expect(model.requests.map(({ userText }) => userText)).toEqual([
      'Pay.',
      expect.stringContaining('not JSON'),
      expect.stringContaining('total:'),
    ]);
    expect(await bank.runtime.messages('t')).toHaveLength(2);
  });

  test.each([
    ['three misfits', output, '{}', 'invalid_output', 3],
    ['answers nested too deeply', z.unknown(), `${'['.repeat(9000)}${']'.repeat(9000)}`, 'invalid_output', 3],
    ['a schema that throws', z.string().transform((text) => JSON.parse(text)), '"{"', 'guard_error', 1],
    ['a schema that hangs', z.string().refine(never), '"a"', 'guard_error', 1],
  ])('the run fails after %s', async (_name, schema, reply, code, calls) => {
    const model = scriptedModel(() => reply);
    const bank = await openBank({ agent: { output: schema, model }, env: { LIMIT_TOOL_TIMEOUT_MS: '50' } });
    expect(await bank.ask()).toMatchObject({ status: 'failed', output: null, error: { code } });
    expect(model.requests).toHaveLength(calls);
  });
});

describe('an instructions function', () => {
  test('is asked once, even when the run goes on after a restart', async () => {
    cannotReplay('Its instructions count how often they are asked for.');
    const asked = [];
    const options = {
      tool: { approval: true },
      agent: { instructions: async ({ id }) => `Help ${id}, take ${asked.push(id)}.` },
    };
    const before = await openBank(options);
    const run = await before.ask(ada);
    await before.runtime.stop();
    const after = await openBank({ ...options, env: before.env });
    await after.runtime.resume(run.id, [answer(run.interrupts[0], { approved: true })]);
    expect(after.model.requests.map(({ system }) => system)).toEqual(['Help ada, take 1.']);
    expect(asked).toEqual(['ada']);
  });

  test.each([
    ['throws', () => JSON.parse('{')],
    ['gives no text', () => 5],
    ['hangs', never],
  ])('that %s fails the run before any model is called', async (_name, instructions) => {
    const bank = await openBank({ agent: { instructions }, env: { LIMIT_TOOL_TIMEOUT_MS: '20' } });
    expect((await bank.ask()).error.code).toBe('instructions_error');
    expect(bank.model.requests).toEqual([]);
  });
});

test.each([
  [1, [1]],
  [5, [1]],
  [6, [2]],
  [10, [2]],
  [11, [3]],
])('a window of %i keeps the question, and shows whole turns only', async (messages, [questions]) => {
  const bank = await openBank({ agent: { memory: { messages } }, turns: [[pay({ amount: 1 }), pay({ amount: 2 })]] });
  for (const question of ['a', 'b', 'c', 'd']) await bank.runtime.run('teller', question, { threadId: 't' });
  const shapes = bank.model.requests.map((request) => request.messages.map(({ role }) => role[0]).join(''));
  for (const shape of shapes) expect(shape).toMatch(/^(uatta)*u(att)?$/);
  expect(shapes.at(-2)).toBe(`${'uatta'.repeat(questions - 1)}u`);
  expect(bank.model.requests.slice(-2).map(({ userText }) => userText)).toEqual(['d', 'd']);
});

test('every request rebuilt from the log has the digest that was recorded', async () => {
  const model = scriptedModel(({ toolResults, userText }) => {
    if (userText.includes('Answer again')) return { output: { z: 1, a: 2 } };
    return toolResults.length > 0 ? 'Done.' : { reasoning: 'Hm.', toolCalls: [pay(), pay('{')] };
  });
  const run = (_input, { setState }) => {
    setState({ z: Math.random(), a: '\ud83d' });
    return { z: 'é'.repeat(40_000), a: new Date() };
  };
  const output = z.object({ z: z.number(), a: z.number() });
  const bank = await openBank({
    tool: { run },
    agent: { model, output, memory: { messages: 8 }, instructions: ({ id }) => id },
  });
  const runs = [await bank.ask({ threadId: 't' }), await bank.ask({ threadId: 't' }), await bank.ask()];
  const read = async (stream) => (await bank.log.read(stream, 0)).map(({ event }) => event);
  const thread = (await read('thread-t')).reduce(threads.evolve, threads.initial);
  const [rebuilt, recorded] = [[], []];
  for (const { id, threadId } of runs) {
    const events = await bank.events(id);
    const [{ content: definition }] = await read(`definition-${events[0].definitionChecksum}`);
    let state = initial;
    for (const event of events) {
      state = evolve(state, event);
      const step = state.steps.get(event.path);
      if (event.modelCall) recorded.push(event.modelCall.requestDigest);
      if (event.type !== 'StepStarted' || step.kind !== 'model') continue;
      rebuilt.push(requestDigestOf(modelRequestOf(state, definition, step, threadId && thread)));
    }
  }
  expect(rebuilt).toEqual(recorded);
  expect(new Set(recorded).size).toBeGreaterThan(6);
});

test('call ids that a provider repeats are made unique within the thread', async () => {
  const twice = [pay({ amount: 1 }, 'call_0'), pay({ amount: 2 }, 'call_0')];
  const bank = await openBank({ turns: [twice, twice] });
  await bank.ask({ threadId: 't' });
  await bank.ask({ threadId: 't' });
  const messages = await bank.runtime.messages('t');
  const ids = messages.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id }) => id));
  expect(new Set(ids).size).toBe(8);
  expect(messages.flatMap(({ toolCallId }) => toolCallId ?? [])).toEqual(ids);
});

test('a model that is too slow is aborted and tried again, and the failure names the limit', async () => {
  const model = scriptedModel(never);
  const bank = await openBank({ agent: { model }, env: { LIMIT_MODEL_TIMEOUT_MS: '200', LIMIT_MODEL_ATTEMPTS: '2' } });
  expect((await bank.ask()).error).toEqual({
    code: 'model_error',
    message: expect.stringContaining('LIMIT_MODEL_TIMEOUT_MS'),
  });
  expect(model.requests.map(({ signal }) => signal.aborted)).toEqual([true, true]);
});

test('a turn with too many calls runs none of them', async () => {
  const bank = await openBank({ turns: [[pay(), pay()]], env: { LIMIT_TOOL_CALLS_PER_TURN: '1' } });
  expect((await bank.ask()).error.message).toContain('LIMIT_TOOL_CALLS_PER_TURN');
  expect(bank.ran).toEqual([]);
});
