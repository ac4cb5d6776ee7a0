import { expect, test } from 'vitest';
import { z } from 'zod';
import { problemsAgainst, schemaProblem } from './json-schema.ts';

const fieldsOf = (schema, value) => problemsAgainst(schema, value).map(({ field }) => field);

test('names every field that does not fit', () => {
  const schema = {
    type: 'object',
    required: ['id', 'constructor'],
    additionalProperties: false,
    properties: { 'a/b': { type: 'array', items: { enum: [1, { valueOf: 2 }] } } },
  };
  expect(problemsAgainst(schema, { 'a/b': [{ valueOf: 2 }, 3], extra: 1 })).toEqual([
    { field: 'id', reason: 'is required' },
    { field: 'constructor', reason: 'is required' },
    { field: 'extra', reason: 'is not allowed' },
    { field: 'a/b.1', reason: 'must be one of [1,{"valueOf":2}]' },
  ]);
});

test.each([
  {
    $schema: 'http://json-schema.org/draft-07/schema#',
    items: [{ $ref: '#/definitions/n' }],
    definitions: { n: { type: 'number' } },
  },
  { $schema: 'https://json-schema.org/draft/2019-09/schema', items: [{ type: 'number' }], unevaluatedItems: false },
  { $schema: 'https://json-schema.org/draft/2020-12/schema', prefixItems: [{ type: 'number' }], items: false },
  { items: [{ type: 'number' }] },
  { prefixItems: [{ type: 'number' }] },
])('reads the draft of %j', (schema) => {
  expect(fieldsOf(schema, [1])).toEqual([]);
  expect(fieldsOf(schema, ['1'])).toEqual(['0']);
});

test.each([
  [z.email(), 'ada@example.com', 'ada..l@example.com'],
  [z.uuid(), '123e4567-e89b-42d3-a456-426614174000', '123'],
  [z.iso.datetime(), '2030-01-31T09:00:00Z', '2030-02-31T09:00:00Z'],
  [z.string().regex(/^(?=.*\d)(?!x)\w+$/), 'a1', 'x1'],
  [z.string().regex(/^(a+)+$/), 'aaa', `${'a'.repeat(50_000)}!`],
  [z.number().multipleOf(0.01), 19.99, 19.995],
])('agrees with zod on what zod writes, %#', (type, good, bad) => {
  const schema = z.toJSONSchema(type);
  expect(fieldsOf(schema, good)).toEqual([]);
  expect(fieldsOf(schema, bad)).toContain('');
});

test.each([
  [{ type: 'text' }, 'type'],
  [{ pattern: '(a)\\1' }, 'not RE2'],
  [{ $ref: 'other.json' }, 'other.json'],
  [{ description: 'x'.repeat(200_000) }, 'limit of 131072 characters'],
  [JSON.parse(`${'{"not":'.repeat(100)}{}${'}'.repeat(100)}`), 'limit of 64 levels'],
])('refuses a schema that cannot be used, and passes nothing against it, %#', (schema, problem) => {
  expect(schemaProblem(schema)).toContain(problem);
  expect(problemsAgainst(schema, 'a')).toEqual([{ field: '', reason: expect.stringContaining('cannot be checked') }]);
});

test('stops a schema that would take exponential time, or never end', () => {
  const twice = (level) => ({ allOf: [0, 1].map(() => ({ $ref: `#/$defs/${level + 1}` })) });
  const $defs = { ...Array.from({ length: 50 }, (_, level) => twice(level)), 50: { type: 'number' } };
  expect(problemsAgainst({ $defs, $ref: '#/$defs/0' }, 1)[0].reason).toContain('operations');
  expect(problemsAgainst({ $ref: '#' }, 1)[0].reason).toContain('cannot be checked');
});

test('checks a long list for repeats, and tells only the first of very many problems', () => {
  const items = Array.from({ length: 60_000 }, (_, id) => ({ id }));
  expect(fieldsOf({ uniqueItems: true }, items)).toEqual([]);
  expect(
    fieldsOf({ uniqueItems: true }, [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ]),
  ).toEqual(['']);
  expect(fieldsOf({ items: { type: 'string' } }, items)).toEqual(['0']);
});

test('schemas with one $id do not see each other', () => {
  expect(fieldsOf({ $id: 'same', type: 'number' }, 1)).toEqual([]);
  expect(fieldsOf({ $id: 'same', type: 'string' }, 1)).toEqual(['']);
});
