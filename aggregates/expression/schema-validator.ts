import type { ErrorObject, Options } from 'ajv';
import type { Ajv2020 as Ajv } from 'ajv/dist/2020.js';
import type { FormatName } from 'ajv-formats';
import { stringify } from 'safe-stable-stringify';
import { isJsonObject, type Json, type JsonObject } from '../json.ts';
import { Budget } from './budget.ts';
import { ajv2019, ajv2020, ajvFormats } from './libraries.ts';
import { patternCompiler } from './pattern.ts';
import { schemaPattern } from './schema-pattern.ts';
import { equal } from './values.ts';

/** 2019-09 reads draft-07 as well. */
export type Dialect = '2019-09' | '2020-12';
export type Validator = (value: Json, budget: Budget) => ErrorObject[];

const TOLERANT: Options = { strict: false, logger: false, ownProperties: true, code: { optimize: false } };

const FORMATS = 'date time date-time duration email hostname ipv4 ipv6 uri uuid'.split(' ') as FormatName[];
const READS_EVERY_KEY = /^(additional|unevaluated|pattern|min|max)Properties$|^propertyNames$/;
const READS_EVERY_ITEM = /^(items|additionalItems|unevaluatedItems|contains)$/;

type Meter = { budget: Budget };

export const ajvOf = (dialect: Dialect, options: Options): Ajv =>
  new (dialect === '2019-09' ? ajv2019().Ajv2019 : ajv2020().Ajv2020)({ ...TOLERANT, ...options });

const isWhole = (quotient: number): boolean =>
  Math.abs(quotient - Math.round(quotient)) <= 2 * Number.EPSILON * Math.abs(quotient);

/**
 * The library's comparisons take quadratic time, trip over data with a key such as `valueOf`, and find 19.99 no
 * multiple of 0.01.
 */
function replaceComparisons(ajv: Ajv, meter: Meter): void {
  const replace = (keyword: string, message: (schema: Json) => string, test: (schema: Json, data: Json) => boolean) =>
    ajv.removeKeyword(keyword).addKeyword({
      keyword,
      validate: test,
      errors: false,
      error: { message: ({ schema }) => message(schema) },
    });
  const shown = (schema: Json): string => JSON.stringify(schema).slice(0, 200);
  const isUnique = (items: Json[]): boolean => {
    meter.budget.spend(items.length * 4 + meter.budget.textOf(items).length / 2);
    return new Set(items.map((item) => stringify(item))).size === items.length;
  };
  replace(
    'const',
    (schema) => `must be ${shown(schema)}`,
    (schema, data) => equal(schema, data, meter.budget),
  );
  replace(
    'enum',
    (schema) => `must be one of ${shown(schema)}`,
    (schema, data) => Array.isArray(schema) && schema.some((option) => equal(option, data, meter.budget)),
  );
  replace(
    'multipleOf',
    (schema) => `must be a multiple of ${schema}`,
    (schema, data) => typeof data !== 'number' || isWhole(data / Number(schema)),
  );
  replace(
    'uniqueItems',
    () => 'must not repeat an item',
    (schema, data) => !schema || !Array.isArray(data) || isUnique(data),
  );
}

/** Every keyword pays before it runs, because a few `$ref`s can make a small schema take exponential time. */
function meterKeywords(ajv: Ajv, meter: Meter): void {
  const { _ } = ajv2020();
  for (const [keyword, rule] of Object.entries(ajv.RULES.all)) {
    if (typeof rule !== 'object' || !('code' in rule.definition)) continue;
    const { code } = rule.definition;
    const [readsKeys, readsItems] = [READS_EVERY_KEY.test(keyword), READS_EVERY_ITEM.test(keyword)];
    const pay = (data: Json, width: number): void => {
      meter.budget.spend(1 + width);
      if (typeof data === 'string') meter.budget.read(data.length);
      if (readsItems && Array.isArray(data)) meter.budget.spend(data.length);
      if (readsKeys && isJsonObject(data)) meter.budget.keysOf(data);
    };
    rule.definition.code = (context, ruleType) => {
      const { gen, data, schema } = context;
      const width = typeof schema === 'object' && schema !== null ? Object.keys(schema).length : 0;
      gen.code(_`${gen.scopeValue('func', { ref: pay })}(${data}, ${width})`);
      code(context, ruleType);
    };
  }
}

/** Each schema has an instance of its own, so that it cannot see or take another's `$id`, and is freed with it. */
export function compileValidator(schema: JsonObject, dialect: Dialect, allErrors: boolean): Validator {
  const meter = { budget: new Budget() };
  const compilePattern = patternCompiler();
  const patterns = new Map<string, ReturnType<typeof schemaPattern>>();
  const regExp = (source: string) => {
    const pattern = patterns.get(source) ?? schemaPattern(source, compilePattern);
    patterns.set(source, pattern);
    return { test: (text: string) => pattern(text, meter.budget), toString: () => source };
  };
  const ajv = ajvOf(dialect, {
    allErrors,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    code: { optimize: false, regExp: Object.assign(regExp, { code: 're2' }) },
  });
  ajvFormats().default(ajv, FORMATS);
  ajv.removeKeyword('id');
  replaceComparisons(ajv, meter);
  meterKeywords(ajv, meter);
  const validate = ajv.compile({ ...schema, $async: false });
  return (value, budget) => {
    meter.budget = budget;
    return validate(value) ? [] : (validate.errors ?? []);
  };
}
