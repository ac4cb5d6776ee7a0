import { _, type ErrorObject, type Options } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { stringify } from 'safe-stable-stringify';
import { isJsonObject, type Json, type JsonObject } from '../json.ts';
import { Budget } from './budget.ts';
import { patternCompiler } from './pattern.ts';
import { schemaPattern } from './schema-pattern.ts';
import { equal } from './values.ts';

/** 2019-09 reads draft-07 as well. */
export const DIALECTS = { '2019-09': Ajv2019, '2020-12': Ajv2020 };
export type Dialect = keyof typeof DIALECTS;
export type Validator = (value: Json, budget: Budget) => ErrorObject[];

export const TOLERANT: Options = { strict: false, logger: false, ownProperties: true, code: { optimize: false } };

const FORMATS = 'date time date-time duration email hostname ipv4 ipv6 uri uuid'.split(' ') as formats.FormatName[];
const READS_EVERY_KEY = /^(additional|unevaluated|pattern|min|max)Properties$|^propertyNames$/;
const READS_EVERY_ITEM = /^(items|additionalItems|unevaluatedItems|contains)$/;

type Ajv = Ajv2019 | Ajv2020;
type Meter = { budget: Budget };

/** The library's comparisons take quadratic time, and trip over data with a key such as `valueOf`. */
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
    'uniqueItems',
    () => 'must not repeat an item',
    (schema, data) => !schema || !Array.isArray(data) || isUnique(data),
  );
}

/** Every keyword pays before it runs, because a few `$ref`s can make a small schema take exponential time. */
function meterKeywords(ajv: Ajv, meter: Meter): void {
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
  const ajv = new DIALECTS[dialect]({
    ...TOLERANT,
    allErrors,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    code: { optimize: false, regExp: Object.assign(regExp, { code: 're2' }) },
  });
  formats.default(ajv, FORMATS);
  ajv.removeKeyword('id');
  replaceComparisons(ajv, meter);
  meterKeywords(ajv, meter);
  const validate = ajv.compile({ ...schema, $async: false });
  return (value, budget) => {
    meter.budget = budget;
    return validate(value) ? [] : (validate.errors ?? []);
  };
}
