import { z } from 'zod';
import { ChosenId, Code, PrincipalId } from '../../aggregates/identifiers.ts';
import type { Json } from '../../aggregates/json.ts';
import { MAX_GRANTS } from '../../aggregates/principal.ts';

// What travels between agents beside the parts of a message, under `metadata[EXTENSION]`. Both sides read it from here.

export const EXTENSION = 'https://goai.dev/extensions/delegation/v1';

const MAX_CHAIN = 256;
const MAX_ANSWERS = 1024;

const JsonValue = z.custom<Json>();
const JsonRecord = z.record(z.string(), JsonValue);
const Grants = z.array(PrincipalId).max(MAX_GRANTS).default([]);
const Label = z.string().max(255);

/** It is believed only from a local agent, or from a peer that signs and is marked as trusted. */
export const Person = z.object({
  id: PrincipalId,
  tenant: PrincipalId.optional(),
  roles: Grants,
  scopes: Grants,
  attributes: JsonRecord.default({}),
});

/** On the message that starts a task. */
export const Hop = z.object({
  sourceAgentCode: Code.optional(),
  capabilityCode: Label.optional(),
  parentRunId: ChosenId.optional(),
  traceId: Label.optional(),
  delegationId: Label.optional(),
  delegationGroupId: Label.optional(),
  groupMemberKey: Label.optional(),
  /** The agents that the work has passed through, ending with the source. */
  chain: z.array(Code).max(MAX_CHAIN).optional(),
  onBehalfOf: Person.optional(),
});
export type Hop = z.input<typeof Hop>;

export const TaskQuestion = z.object({
  id: Label.min(1),
  /** An approval, a call whose outcome nobody knows, or a question. */
  reason: z.enum(['tool_call', 'tool_outcome_unknown', 'input_required']),
  message: z.string().optional(),
  tool: z.string().optional(),
  /** The tool's arguments, or what the node that asks was given. */
  input: JsonValue.optional(),
  /** Of `input_required`: what the flow or the agent calls its question. */
  question: z.object({ name: z.string(), reason: z.string(), metadata: JsonRecord.optional() }).optional(),
  /** The JSON Schema of the answer's payload. */
  responseSchema: JsonRecord.optional(),
  approverScope: z.string().optional(),
  expiresAt: z.string().optional(),
});
export type TaskQuestion = z.infer<typeof TaskQuestion>;

/** On a task's status message: what it waits for, or why it did not succeed. */
export const Standing = z.object({ questions: z.array(TaskQuestion).optional(), errorCode: z.string().optional() });
export type Standing = z.infer<typeof Standing>;

export const TaskAnswer = z.strictObject({
  questionId: Label.min(1),
  resolution: z.enum(['resolved', 'cancelled']).default('resolved'),
  payload: JsonValue.optional(),
  /** Who answered, if not the task's owner. */
  by: Person.optional(),
});
export type TaskAnswer = z.input<typeof TaskAnswer>;

/** On a message to a task that waits. */
export const Reply = z.object({ answers: z.array(TaskAnswer).min(1).max(MAX_ANSWERS).optional() });
export type Reply = z.input<typeof Reply>;

/** The fields of a message that carry the value. */
export const carrying = <Value extends Hop | Standing | Reply>(
  value: Value,
): { extensions: string[]; metadata: { [EXTENSION]: Value } } => ({
  extensions: [EXTENSION],
  metadata: { [EXTENSION]: value },
});

/** What a message carries, unchecked. */
export const carriedBy = (message?: { metadata?: Record<string, unknown> }): unknown => message?.metadata?.[EXTENSION];
