import { z } from 'zod';
import { MAX_DURATION_MS, MAX_RETRY_ATTEMPTS } from '../definition/marks.ts';
import { quoted } from '../expression/problem.ts';
import { isJsonObject, type Json, type JsonObject, toJson } from '../json.ts';
import { schemaProblem } from '../json-schema.ts';
import { joinFields, type Report, suggestion } from './problems.ts';

/** A workflow written in code can hold anything, and a function in it must not vanish unnoticed. */
function isJson(value: unknown): value is Json {
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object' || value === null) return value === null || /^(string|boolean)$/.test(typeof value);
  if (Array.isArray(value)) return value.every(isJson);
  const isPlain = Object.prototype.toString.call(value) === '[object Object]';
  return isPlain && Object.values(value).every((each) => each === undefined || isJson(each));
}

export const Text = z.string('It must be text. In YAML, put it in quotes.');
export const Name = (maxLength: number) =>
  Text.regex(
    new RegExp(`^[^\\p{Cc}\\p{Cs}]{1,${maxLength}}$`, 'u'),
    `It must be 1 to ${maxLength} printable characters.`,
  );
export const Key = Name(64).refine((key) => !key.includes('/'), 'It must not hold "/".');
export const Whole = (min: number, max: number) =>
  z.custom<number>(
    (value) => typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max,
    `It must be a whole number from ${min} to ${max}.`,
  );
export const OneOf = <const Word extends string>(...words: Word[]) =>
  z.enum(words, `It must be ${words.map(quoted).join(' or ')}.`);
export const List = <Item extends z.ZodType>(item: Item) => z.array(item, 'It must be a list.');
export const DurationMs = (min: number) => Whole(min, MAX_DURATION_MS);
export const AnyJson = z.custom<Json>(isJson, 'It must be plain JSON.').transform(toJson);
export const AnyObject = AnyJson.pipe(z.custom<JsonObject>(isJsonObject, 'It must be an object.'));
export const JsonSchema = AnyObject.superRefine((schema, context) => {
  const problem = schemaProblem(schema);
  if (problem !== undefined) context.addIssue(`It is not a usable JSON Schema: ${problem}`);
});
export const Retry = z.strictObject(
  { attempts: Whole(1, MAX_RETRY_ATTEMPTS), delay_ms: DurationMs(0).optional() },
  'It must be an object with "attempts" and perhaps "delay_ms", and nothing else.',
);

/** For what is read elsewhere, part by part. */
export const Parts = z.custom<unknown[]>(Array.isArray, 'It must be a list.');
export const Part = z.custom<JsonObject>(isJsonObject, 'It must be an object.');

export type Shape = Record<string, z.ZodType>;

/** The fields that were given and are sound. */
export type Fields<Of extends Shape> = { [Field in keyof Of]?: z.output<Of[Field]> };

export type Form<Of extends Shape> = {
  fields: Of;
  required?: readonly (keyof Of)[];
  /** Guards, which a null must not switch off. An unfinished line of YAML gives one. */
  neverNull?: readonly (keyof Of)[];
  /** Fields that people may expect here, each with the reason why it is not. */
  refused?: Readonly<Record<string, string>>;
};

/** Reads each field alone, so that a bad one hides no problem in another. Null is the same as absent. */
export function readFields<Of extends Shape>(form: Form<Of>, source: JsonObject, report: Report): Fields<Of> {
  const { fields, required = [], neverNull = [], refused = {} } = form;
  const read: Record<string, unknown> = {};
  for (const [field, value] of Object.entries(source)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(fields, field)) {
      const why = Object.hasOwn(refused, field) ? refused[field] : undefined;
      report(field.slice(0, 64).toWellFormed(), why ?? `Unknown field.${suggestion(field, Object.keys(fields))}`);
    } else if (value !== null) {
      const { data, error } = (fields[field] as z.ZodType).safeParse(value);
      for (const { path, message } of error?.issues ?? []) report(joinFields(field, ...path), message);
      if (!error) read[field] = data;
    } else if (neverNull.includes(field)) report(field, 'It is empty. Give it a value, or remove it.');
  }
  for (const field of required) if ((source[String(field)] ?? null) === null) report(String(field), 'It is required.');
  return read as Fields<Of>;
}
