import { z } from 'zod';
import { type Json, nestsDeeperThan, toJson } from '../aggregates/json.ts';
import type { Limits } from '../aggregates/limits.ts';
import {
  APP_PRINCIPAL,
  administers,
  type Caller,
  type Principal,
  RESERVED_ID_PREFIX,
} from '../aggregates/principal.ts';
import {
  type FieldProblem,
  invalid,
  nestedTooDeep,
  problemsOf,
  type Refusal,
  type RefusalCode,
  type Result,
} from '../aggregates/refusal.ts';
import type { Answer } from '../aggregates/run/commands.ts';
import { answerOf, ResumeEntry } from '../commands/resume-run.ts';
import type { PublishRequest } from '../commands/triggers/publish.ts';
import { NamedCaller } from '../gateways/identity/named-caller.ts';

/** What the runtime throws when it refuses a request. `code` is the one that REST would give. */
export class RefusalError extends Error {
  override readonly name = 'RefusalError';
  readonly code: RefusalCode;
  readonly fields: FieldProblem[];

  constructor({ code, message, fields = [] }: Refusal) {
    super(message);
    this.code = code;
    this.fields = fields;
  }
}

export type CallOptions = {
  /** Who acts. By default the app itself does, as an admin with every scope. */
  principal?: Caller;
};

export type RunOptions = CallOptions & {
  /** Continues this conversation, or opens it. Without one the run stands alone. */
  threadId?: string;
  /** The same id and input again gives the first run. */
  runId?: string;
  /** Branches the thread after this run. */
  parentRunId?: string;
  /** Of an agent that was saved over REST: an active version, or 0 for the highest. */
  workflowVersion?: number;
};

export type PublishOptions = CallOptions & {
  /** The same id and payload again gives the first runs. */
  id?: string;
};

const Actor = NamedCaller
  // A user who chose such a name would own the app's runs. A tool may still pass on the app's own principal.
  .refine((who) => !who.id.startsWith(RESERVED_ID_PREFIX) || administers(who, APP_PRINCIPAL), {
    path: ['id'],
    error: `must not start with "${RESERVED_ID_PREFIX}"`,
  });

// They are strict, because a call with a misspelt `principal` would otherwise act as an admin.
const Call = z.strictObject({ principal: z.unknown().optional() });
const id = z.string().optional();
const Start = Call.extend({
  threadId: id,
  runId: id,
  parentRunId: id,
  workflowVersion: z
    .int()
    .min(0)
    .transform((version) => version || undefined)
    .optional(),
});

const Publish = Call.extend({ id });

export function unwrap<Value>(result: Result<Value>): Value {
  if (result.ok) return result.value;
  throw new RefusalError(result.refusal);
}

function parse<Value>(schema: z.ZodType<Value>, value: unknown, field: string): Value {
  const parsed = schema.safeParse(value);
  return parsed.success ? parsed.data : unwrap(invalid(...problemsOf(parsed.error, field)));
}

function jsonOf(value: unknown, field: string): Json {
  try {
    return toJson(value);
  } catch (error) {
    return unwrap(invalid({ field, reason: `is not JSON (${(error as Error).message.split('\n')[0]})` }));
  }
}

// A `principal` that is there but undefined is a failed look-up, and must not become the app itself.
const principalIn = (options: CallOptions): Principal =>
  'principal' in options ? parse(Actor, options.principal, 'principal') : APP_PRINCIPAL;

export const textOf = (value: unknown, field: string): string => parse(z.string(), value, field);

export function actorOf(options: CallOptions = {}): Principal {
  parse(Call, options, 'options');
  return principalIn(options);
}

export const runOptionsOf = (options: RunOptions = {}): Omit<RunOptions, 'principal'> & { principal: Principal } => ({
  ...parse(Start, options, 'options'),
  principal: principalIn(options),
});

export const eventOf = (topic: unknown, payload: unknown, options: PublishOptions = {}): PublishRequest => ({
  id: parse(Publish, options, 'options').id,
  publisher: principalIn(options),
  topic: textOf(topic, 'topic'),
  payload: jsonOf(payload, 'payload'),
});

export function inputOf(input: unknown): Json {
  const json = jsonOf(input, 'input');
  return json === null ? unwrap(invalid({ field: 'input', reason: 'must be text or an object' })) : json;
}

export function answersOf(answers: unknown, { jsonDepth }: Limits): Answer[] {
  const json = jsonOf(answers, 'resume');
  if (nestsDeeperThan(json, jsonDepth)) unwrap(nestedTooDeep('resume', jsonDepth));
  return parse(z.array(ResumeEntry), json, 'resume').map(answerOf);
}
