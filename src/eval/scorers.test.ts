import { expect, test } from 'vitest';
import { z } from 'zod';
import { scorers } from './scorers.ts';

const { exact, contains, schema, trajectory, budget, judge } = scorers;

const RUN = { status: 'success', output: '', messages: [], toolCalls: [], steps: [], latencyMs: 0 };

async function scoreOf(scorer, run, fields = {}, ask = undefined) {
  const verdict = await scorer({ ...RUN, ...run }, { expected: fields.expected, fields, ask });
  return verdict === null ? null : Number(verdict.score ?? verdict);
}

test.each([
  ['Paris', ' Paris\r\n', 1],
  ['Paris', 'paris', 0],
  ['é', 'e\u0301', 1],
  ['1.0', '1', 0],
  ['42', 42, 1],
  [{ a: 1, b: [true] }, '{"b": [true], "a": 1}', 1],
  [{ a: 1 }, { a: 2 }, 0],
  [false, false, 1],
  [true, 'TRUE', 1],
  ['9 am', '9\u00a0am', 1],
  ['words', {}, 0],
  ['Paris', undefined, null],
])('exact scores %j against %j as %j', async (output, expected, score) => {
  expect(await scoreOf(exact(), { output }, { expected })).toBe(score);
});

test("contains gives the share of the texts, and its own come before the case's", async () => {
  const run = { output: 'Order 1001 was REFUNDED.' };
  expect(await scoreOf(contains('refunded', 'sorry'), run, { expected: '1001' })).toBe(0.5);
  expect(await scoreOf(contains(), run, { expected: [1001, 'order'] })).toBe(1);
  expect(await scoreOf(contains(), { output: { city: 'Oslo' } }, { expected: 'oslo' })).toBe(1);
  expect(await scoreOf(contains(), run)).toBe(null);
});

test('schema takes a value, or text that spells one', async () => {
  const fits = schema(z.object({ total: z.number() }));
  const outputs = [{ total: 1 }, '{"total": 1}', { total: '1' }, 'total: 1'];
  expect(await Promise.all(outputs.map((output) => scoreOf(fits, { output })))).toEqual([1, 1, 0, 0]);
  expect(await scoreOf(schema(z.string()), { output: '12' })).toBe(1);
});

test.each([
  ['a.x, b.y', [1, 1, 1]],
  ['a.x → c.z → b.y', [0, 1, 1]],
  ['b.y;a.x', [0, 0, 1]],
  ['a.x', [0, 0, 0]],
])('trajectory scores the calls %s, for each way to match', async (called, scores) => {
  const run = { toolCalls: called.match(/\w\.\w/g).map((tool) => ({ tool })) };
  const each = ['exact', 'in_order', 'any_order'].map((match) =>
    scoreOf(trajectory({ match }), run, { tools: 'a.x -> b.y' }),
  );
  expect(await Promise.all(each)).toEqual(scores);
});

test('trajectory counts repeats, can ask for no call, and passes over a case that names none', async () => {
  const run = { toolCalls: [{ tool: 'a.x' }] };
  expect(await scoreOf(trajectory({ tools: ['a.x', 'a.x'], match: 'any_order' }), run)).toBe(0);
  expect(await scoreOf(trajectory({ tools: [] }), run)).toBe(0);
  expect(await scoreOf(trajectory(), run)).toBe(null);
});

test('budget holds each limit, and takes no unknown amount for nothing', async () => {
  const run = { tokens: 10, costUsd: 0.02, latencyMs: 50 };
  expect(await scoreOf(budget({ tokens: 10, latencyMs: 50 }), run)).toBe(1);
  expect(await scoreOf(budget({ tokens: 9, latencyMs: 50 }), run)).toBe(0);
  expect(await scoreOf(budget({ usd: 0.01 }), run)).toBe(0);
  expect(await scoreOf(budget({ latencyMs: 49 }), run)).toBe(0);
  await expect(scoreOf(budget({ tokens: 10 }), { ...run, tokens: null })).rejects.toThrow('Nobody knows');
});

test('the judge reads a score among other words, and guesses none', async () => {
  const judged = (text) => scoreOf(judge({ criteria: 'Polite.' }), {}, {}, async () => text);
  expect(await judged('Here:\n```json\n{"reason": "Has a } in it.", "score": 0.25}\n```')).toBe(0.25);
  for (const text of ['Good.', '{"score": 7}', '{"score": "high"}'])
    await expect(judged(text)).rejects.toThrow('no score');
});

test('a run with no answer scores 0, and no judge is paid for that', async () => {
  const each = [exact(null), contains('null'), schema(z.null()), judge({ criteria: 'Any.' })];
  expect(await Promise.all(each.map((scorer) => scoreOf(scorer, { status: 'failed', output: null })))).toEqual([
    0, 0, 0, 0,
  ]);
});

test('mistaken options are named at once', () => {
  expect(() => budget({})).toThrow('at least one');
  expect(() => budget({ latency: 5 })).toThrow('latency');
  expect(() => contains('')).toThrow('scorers.contains');
  expect(() => judge({ criteria: ' ' })).toThrow('criteria');
  expect(() => trajectory({ match: 'subset' })).toThrow('match');
});
