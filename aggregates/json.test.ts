import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyOf, mapStrings } from './json.ts';

test('a copy is the same JSON', () => {
  fc.assert(
    fc.property(fc.json(), (text) => JSON.stringify(copyOf(JSON.parse(text))) === JSON.stringify(JSON.parse(text))),
    { seed: 1 },
  );
});

test('a copy shares no object, and has no key that is undefined', () => {
  const value = { list: [{ a: 1 }], gone: undefined };
  const copy = copyOf(value);
  value.list[0].a = 2;
  expect(copy).toStrictEqual({ list: [{ a: 1 }] });
});

test("a copy holds what the store will, also of what a parser or a host app's reviver made", () => {
  const parsed = { ...JSON.parse('{"numbers":[1e999,-1e999,-0,-1.5]}'), due: new Date(0) };
  expect(copyOf(parsed)).toStrictEqual({ numbers: [null, null, 0, -1.5], due: '1970-01-01T00:00:00.000Z' });
});

test('a key named __proto__ stays a key, in its place', () => {
  const copy = mapStrings(JSON.parse('{"a":"x","__proto__":{"admin":"x"},"b":1}'), (text) => text.replace('x', 'y'));
  expect(JSON.stringify(copy)).toBe('{"a":"y","__proto__":{"admin":"y"},"b":1}');
  expect(Object.getPrototypeOf(copy)).toBe(Object.prototype);
});
