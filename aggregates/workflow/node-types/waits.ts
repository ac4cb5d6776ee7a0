import { z } from 'zod';
import type { WaitReason } from '../../run/events.ts';
import { AnyObject, DurationMs, JsonSchema, Name, Text } from '../fields.ts';
import { nodeType } from './node-type.ts';

/** Clients answer these in fixed ways: a front end would run a tool, and an inbox would show an approval. */
const RESERVED_REASONS: readonly string[] = [
  'tool_call',
  'frontend_tool',
  'tool_outcome_unknown',
] satisfies WaitReason[];

const NO_RETRY = 'A wait has nothing to try again. To ask again, put the node in a loop.';

const Time = z.iso.datetime({ offset: true });

export const interrupt = nodeType(
  {
    fields: {
      interrupt_id: Name(128),
      reason: Name(128).refine(
        (reason) => !RESERVED_REASONS.includes(reason),
        'Clients know this reason from tool calls, and would answer it as one. Choose another, such as "approval".',
      ),
      message: Text,
      response_schema: JsonSchema,
      metadata: AnyObject,
      approver_scope: Text.regex(/^\S{1,255}$/, 'It must be one scope, with no spaces.'),
      timeout_ms: DurationMs(1),
    },
    required: ['interrupt_id', 'reason'],
    neverNull: ['approver_scope'],
    refused: { retry: NO_RETRY },
  },
  ({ interrupt_id: name, reason, message, response_schema, metadata, approver_scope, timeout_ms }, context) => {
    context.checkUnique('interrupt_id', name);
    context.checkTemplate('message', message);
    if (name === undefined || reason === undefined) return undefined;
    const config = { name, reason, message, responseSchema: response_schema, metadata, approverScope: approver_scope };
    return { type: 'interrupt', config, timeoutMs: timeout_ms };
  },
);

export const sleep = nodeType(
  {
    fields: {
      duration_ms: DurationMs(0),
      until: Text.refine(
        (until) => /\{[{%]/.test(until) || Time.safeParse(until.trim()).success,
        'It must be a time with its zone, such as 2030-01-31T09:00:00Z, or a template that gives one.',
      ),
    },
    refused: { retry: NO_RETRY, timeout_ms: 'A sleep ends by itself. Use "duration_ms".' },
  },
  ({ duration_ms: durationMs, until }, { has, report, checkTemplate }) => {
    if (has('duration_ms') === has('until')) report('duration_ms', 'Give either "duration_ms" or "until".');
    checkTemplate('until', until);
    if (until !== undefined) return { type: 'sleep', config: { until } };
    return durationMs === undefined ? undefined : { type: 'sleep', config: { durationMs } };
  },
);
