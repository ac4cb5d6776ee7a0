import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nestsDeeperThan } from './json.ts';
import { bytesNestDeeperThan } from './json-text.ts';

test('the bytes of JSON nest as deep as its value, whatever its strings hold', () => {
  const stringUnit = fc.constantFrom(...'"\\[]{}é');
  const agrees = fc.property(fc.jsonValue({ stringUnit }), fc.nat(3), (value, depth) => {
    expect(bytesNestDeeperThan(Buffer.from(JSON.stringify(value)), depth)).toBe(nestsDeeperThan(value, depth));
  });
  fc.assert(agrees, { seed: 1, numRuns: 500 });
});
