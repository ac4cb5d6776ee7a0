import { z } from 'zod';
import type { Definition } from '../../aggregates/definition/definition.ts';
import { problemsAgainst } from '../../aggregates/json-schema.ts';
import { describeProblems, problemsOf } from '../../aggregates/refusal.ts';
import { type Schedule, Topic, type Trigger, tickInput } from '../../aggregates/trigger/trigger.ts';
import { ticksAround } from '../triggers/ticks.ts';
import { mistake, scope } from './check-options.ts';

type Kinds = {
  /** Each event on this topic starts a run, with the payload as its input. */
  topic: string;
  /** Such as `0 9 * * mon-fri`. The run's input is `{ scheduled_at }`. */
  cron: string;
  /** Of `cron`, such as `Europe/Paris`. UTC by default. */
  timezone?: string;
  /** Such as `15m` or `1h30m`. The run's input is `{ scheduled_at }`. */
  every: string;
};

type Only<Keys extends keyof Kinds> = Pick<Kinds, Keys> & { [Other in Exclude<keyof Kinds, Keys>]?: never };

/** What starts a flow by itself. */
export type On = (Only<'topic'> | Only<'cron' | 'timezone'> | Only<'every'>) & {
  /** All that such a run holds, whoever published the event. None by default. */
  scopes?: readonly string[];
};

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const MIN_INTERVAL_MS = 100;
const MAX_INTERVAL_MS = 365 * 86_400_000;

const ONE_KIND = "must be one of { topic: 'tickets.created' }, { cron: '0 9 * * *' } and { every: '15m' }";
const AN_INTERVAL = "must be whole numbers with units (ms, s, m, h or d), such as '15m' or '1h30m'";
const A_PATTERN = "Write the minute, hour, day, month and weekday, such as '0 9 * * mon-fri'";
const A_ZONE = "must be an IANA time zone, such as 'Europe/Paris' or 'UTC'";

const millisecondsOf = (interval: string): number =>
  [...interval.matchAll(/(\d+)([a-z]+)/g)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0),
    0,
  );

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const Options = z
  .strictObject(
    {
      topic: Topic.optional(),
      cron: z
        .string(`must be text. ${A_PATTERN}`)
        // croner would take a date for a job that runs once.
        .regex(/^[^:]+$/, `is no cron pattern. ${A_PATTERN}`)
        .transform((pattern) => pattern.trim().split(/\s+/).join(' '))
        .optional(),
      timezone: z.string(A_ZONE).refine(isTimeZone, A_ZONE).optional(),
      every: z
        .string(AN_INTERVAL)
        .regex(/^(\d{1,12}(ms|s|m|h|d) ?){1,5}$/, AN_INTERVAL)
        .transform(millisecondsOf)
        .refine((ms) => ms >= MIN_INTERVAL_MS && ms <= MAX_INTERVAL_MS, "must be from '100ms' to '365d'")
        .optional(),
      scopes: z.array(scope).default([]),
    },
    { error: ({ code }) => (code === 'invalid_type' ? ONE_KIND : undefined) },
  )
  .refine(({ topic, cron, every }) => [topic, cron, every].filter((kind) => kind !== undefined).length === 1, ONE_KIND)
  .refine(({ cron, timezone }) => cron !== undefined || timezone === undefined, {
    path: ['timezone'],
    error: 'goes only with cron. Remove it, or write a cron pattern',
  });

type Triggered = Pick<Definition, 'agentCode' | 'inputSchema'>;

function whyUnusable(schedule: Schedule, { inputSchema }: Triggered): string | undefined {
  try {
    // From the epoch, so that a pattern for a year that has passed does not stop the app from starting.
    if (ticksAround(schedule, 0).nextMs === Infinity) return `on.cron: names no day that exists. ${A_PATTERN}`;
  } catch (error) {
    return `on.cron: ${(error as Error).message.replace(/^CronPattern: |\.$/g, '')}. ${A_PATTERN}`;
  }
  const misfits = inputSchema ? problemsAgainst(inputSchema, tickInput(0)) : [];
  if (misfits.length === 0) return undefined;
  return `input: must accept { scheduled_at }, which is all that a schedule gives (${describeProblems(misfits)})`;
}

export function compileTrigger(on: unknown, definition: Triggered): Trigger {
  const { agentCode } = definition;
  const subject = `Flow ${agentCode}`;
  const { data, error } = Options.safeParse(on);
  if (error) throw mistake(subject, describeProblems(problemsOf(error, 'on')));
  const { topic, cron = '', timezone = 'UTC', every, scopes } = data;
  if (topic !== undefined) return { agentCode, scopes, topic };
  const schedule = every === undefined ? { cron, timezone } : { everyMs: every };
  const problem = whyUnusable(schedule, definition);
  if (problem) throw mistake(subject, problem);
  return { agentCode, scopes, schedule };
}

/** Checks each flow's `on`, and throws a SetupError that says what to write. The order is the same in every process. */
export const triggersOf = (compiled: Iterable<{ definition: Definition; code: object }>): Trigger[] =>
  [...compiled]
    .flatMap(({ definition, code }) =>
      'on' in code && code.on !== undefined ? [compileTrigger(code.on, definition)] : [],
    )
    .sort((one, other) => (one.agentCode < other.agentCode ? -1 : 1));
