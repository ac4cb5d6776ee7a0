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

test('a key named __proto__ stays a key, in its place', () => {
  const copy = mapStrings(JSON.parse('{"a":"x","__proto__":{"admin":"x"},"b":1}'), (text) => text.replace('x', 'y'));
  expect(JSON.stringify(copy)).toBe('{"a":"y","__proto__":{"admin":"y"},"b":1}');
  expect(Object.getPrototypeOf(copy)).toBe(Object.prototype);
});
