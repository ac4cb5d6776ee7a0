import { expect, test } from 'vitest';
import { evaluate, holds, referencesOfExpression } from './cel.ts';

const input = {
  n: 3,
  price: 2.5,
  name: 'Zoë 😀',
  tags: ['a', 'b'],
  none: null,
  constructor: 'own',
  many: Array.from({ length: 2000 }, (_, index) => index),
  long: `${'a'.repeat(50_000)}!`,
};
const steps = { a: { ok: true }, 'a-b': { n: 1 }, silent: null };
const scope = ({ name, node = undefined }) => (name === 'steps' ? steps[node] : name === 'input' ? input : undefined);

test.each([
  ['input.n + 1', 4],
  ['input.n == 3 && input.n == 3.0 && input.n == 3u', true],
  ['input.price * 2 > input.n', true],
  ['7 / 2', 3.5],
  ['true || steps.a-input.n > steps.a-size(input.tags)', true],
  ['-0', 0],
  ['[1, {"n": size(input.tags)}]', [1, { n: 2 }]],
  ['int("12") + int(input.price) + double("0.5")', 14.5],
  ['[has(steps.a), has(steps.b), has(steps.silent), "a" in steps, "b" in steps]', [true, false, true, true, false]],
  ['[has(steps.b.deep), has(input.none), has(item)]', [false, true, false]],
  ['steps["a-b"].n', 1],
  ['steps.b.ok || steps.a.ok', true],
  ['input.n > 2 ? "many" : steps.b', 'many'],
  ['input.name.size()', 5],
  ['input.name.substring(4)', '😀'],
  ['input.name.matches("^Z.ë")', true],
  ['input.tags.map(t, t + "!").join(",")', 'a!,b!'],
  ['input.many.filter(n, n % 1000 == 0)', [0, 1000]],
  ['input.tags.exists(input, input == "b") && input.tags.all(t, t in input.tags)', true],
  ['timestamp("2030-01-01T01:00:00+01:00") + duration("1h30m") == timestamp("2030-01-01T01:30:00Z")', true],
  ['input.constructor', 'own'],
  [
    '[has(input.toString), has(input.__proto__), has(input.tags.length), "valueOf" in input]',
    [false, false, false, false],
  ],
  ['{"__proto__": 1}', JSON.parse('{"__proto__":1}')],
  ['input.long.matches("^(a+)+$")', false],
])('%s', (source, value) => {
  expect(evaluate(source, scope)).toEqual({ value });
});

test.each([
  ['', 'does not parse'],
  ['input.n >', 'does not parse'],
  ['{{ input.n }}', 'without {{ }}'],
  ['process.env', 'Unknown variable "process"'],
  ['now()', 'Unknown function "now"'],
  ['steps[input.name]', 'must be followed by the key of a node'],
  ['input.tags.length > 0', 'write size(…)'],
  ['steps.a-b.n > 0', 'is written steps["a-b"]'],
  ['steps.b.ok', '"steps.b.ok" has no value'],
  ['input.n + "1"', 'Cannot apply + to a number and a string'],
  ['1 / 0', 'not a finite number'],
  ['9007199254740993', 'too large to be exact'],
  ['b"x"', 'Bytes'],
  ['timestamp("2030-01-01T00:00:00")', 'no timestamp'],
  ['input.name.matches(input.name)', 'written out'],
  ['input.name.matches("(?=a)")', 'not RE2'],
  ['input.many.all(a, input.many.all(b, a + b >= 0)) || true', 'limit of 2000000 operations'],
  ['input.many.map(n, input.long)', '8 MiB'],
  [`${'('.repeat(2000)}1${')'.repeat(2000)}`, 'does not parse'],
  [`${'!'.repeat(4000)}true`, 'limit'],
  [`1${'+1'.repeat(3000)}`, 'limit of 4096 characters'],
])('refuses %.60s', (source, problem) => {
  expect(evaluate(source, scope)).toEqual({ problem: expect.stringContaining(problem) });
});

test('a condition must give true or false', () => {
  expect(holds('input.n == 3', scope)).toEqual({ value: true });
  expect(holds('input.n', scope)).toEqual({ problem: 'Expected true or false, but got a number.' });
});

test('a value is passed on without a copy', () => {
  expect(evaluate('input.many', scope)).toSatisfy(({ value }) => value === input.many);
});

test('lists what an expression reads, once each and without its own variables', () => {
  expect(referencesOfExpression('has(steps.a) && steps.a.list.all(item, item > index) || "x" in errors')).toEqual({
    value: [{ name: 'steps', node: 'a' }, { name: 'index' }, { name: 'errors', node: 'x' }],
  });
});
