import { z } from 'zod';
import { SetupError } from '../setup-error.ts';

export type Environment = Record<string, string | undefined>;

/** Gives undefined for a variable that is unset or blank, and throws a SetupError that names a bad one. */
export type Read = <Value>(name: string, schema: z.ZodType<Value, string>) => Value | undefined;

const DAY_SECONDS = 86_400;
const MAX_SECONDS = DAY_SECONDS;
const MAX_DAYS = 36_500;

export const readerOf =
  (env: Environment): Read =>
  (name, schema) => {
    const text = env[name]?.trim();
    if (!text) return undefined;
    const { data, error } = schema.safeParse(text);
    // The value is never shown: it may be a secret in the wrong variable.
    if (error) throw new SetupError(`${name} ${error.issues[0]?.message}.`);
    return data;
  };

export const number = (what: string, isValid: (value: number) => boolean) =>
  z
    .string()
    .regex(/^\d*\.?\d+$/, `must be ${what}`)
    .transform(Number)
    .refine(isValid, `must be ${what}`);

export const milliseconds = (minSeconds: number) =>
  number(
    `a number of seconds from ${minSeconds} to ${MAX_SECONDS}`,
    (value) => value >= minSeconds && value <= MAX_SECONDS,
  ).transform((seconds) => Math.round(seconds * 1000));

/** In milliseconds. */
export const days = number(
  `a number of days above 0, up to ${MAX_DAYS}`,
  (value) => value > 0 && value <= MAX_DAYS,
).transform((count) => Math.ceil(count * DAY_SECONDS * 1000));

export const wholeNumber = (min: number, max = Number.MAX_SAFE_INTEGER) =>
  number(
    max === Number.MAX_SAFE_INTEGER ? `a whole number from ${min} up` : `a whole number from ${min} to ${max}`,
    (value) => Number.isInteger(value) && value >= min && value <= max,
  );

export const oneOf = <Word extends string>(words: readonly Word[]) =>
  z
    .string()
    .toLowerCase()
    .pipe(z.enum(words, `must be one of ${words.join(', ')}`));

/** Words that commas or spaces separate. */
export const list = z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean));

export const lowerCaseList = z.string().toLowerCase().pipe(list);

/** A blank variable counts as unset, so the empty list is written `none`. */
export const listOrNone = lowerCaseList.transform((words) => words.filter((word) => word !== 'none'));

export const yesOrNo = z.stringbool({
  truthy: ['1', 'true', 'yes', 'on'],
  falsy: ['0', 'false', 'no', 'off'],
  error: 'must be true or false',
});
