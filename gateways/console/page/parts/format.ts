import type { Content, Run, Spent } from '../api/shapes.ts';

export const UNKNOWN = '–';

const LONG_UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

const whole = new Intl.NumberFormat();
const short = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const dollars = (digits: Intl.NumberFormatOptions) =>
  new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD', ...digits });
const [cents, fractionsOfCents] = [dollars({}), dollars({ maximumSignificantDigits: 3 })];
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const count = (amount?: number | null): string => (amount == null ? UNKNOWN : whole.format(amount));

export const money = (usd?: number | null): string =>
  usd == null ? UNKNOWN : (usd > 0 && usd < 0.1 ? fractionsOfCents : cents).format(usd);

/** Where a part of it is unknown, the rest is a lower bound. */
export const costOf = ({ cost_usd, known_cost_usd }: Spent): string =>
  cost_usd == null && known_cost_usd ? `≥ ${money(known_cost_usd)}` : money(cost_usd);

export function duration(ms?: number | null): string {
  if (ms == null) return UNKNOWN;
  const [unit, size] = LONG_UNITS.find(([, each]) => ms >= each) ?? ['ms', 1];
  return `${short.format(Math.max(Math.round(ms), 0) / size)} ${unit}`;
}

export const moment = (time: string): string => dateAndTime.format(new Date(time));

export function ago(time: string): string {
  const ms = Date.now() - Date.parse(time);
  const [unit, size] = LONG_UNITS.find(([, each]) => ms >= each) ?? ['s', 0];
  return unit === 's' ? 'just now' : `${Math.floor(ms / size)} ${unit} ago`;
}

export const tokensOf = ({ input_tokens, output_tokens }: Spent): string =>
  input_tokens == null && output_tokens == null ? UNKNOWN : `${count(input_tokens)} in, ${count(output_tokens)} out`;

export const durationOf = ({ created_at, finished_at }: Run): string =>
  duration(finished_at === null ? null : Date.parse(finished_at) - Date.parse(created_at));

export const inWords = (code: string): string => code.replaceAll('_', ' ');

export const textOf = (content: Content = ''): string =>
  typeof content === 'string' ? content : content.map(({ type, text }) => text ?? `[${type}]`).join('\n');

/** The last message of a conversation, or else the input itself. */
export function askedIn(input: unknown): unknown {
  const messages = (input as { messages?: { content?: unknown }[] } | null)?.messages;
  const content = Array.isArray(messages) ? messages.at(-1)?.content : undefined;
  return typeof content === 'string' ? content : input;
}

export function parsedJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${what} must be JSON, with text in double quotes. ${(error as Error).message}`);
  }
}

/** Characters that turn the direction of text are spelt out, since they could make an amount read as another. */
export const asJson = (value: unknown): string =>
  JSON.stringify(value ?? null, null, 2).replace(
    /\p{Bidi_Control}/gu,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
