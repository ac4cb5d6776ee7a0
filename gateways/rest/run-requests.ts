import { z } from 'zod';
import { ChosenId } from '../../aggregates/identifiers.ts';
import { isJsonObject, type Json } from '../../aggregates/json.ts';
import { ResumeEntry } from '../../commands/resume-run.ts';
import { Version } from './agents/requests.ts';
import { unsetOr } from './unset.ts';

export const RunParams = z.object({ id: z.string() });

export const ModelChoiceFields = { provider: unsetOr(z.string().max(64)), model: unsetOr(z.string().max(128)) };

export const StartHeaders = z.object({
  // Node reads a header as one character for each byte.
  'idempotency-key': z
    .string()
    .max(128, 'must be at most 128 bytes')
    .optional()
    .describe('Makes the request safe to send again: the same request gives the first run, and any other is refused.'),
});

// Strict, because a retry whose `runId` was silently dropped would start a second run.
export const StartBody = z.strictObject({
  agent_code: z.string().min(1),
  input: z.custom<Json>().optional(),
  run_id: ChosenId.optional(),
  thread_id: unsetOr(ChosenId),
  workflow_version: unsetOr(Version),
  trigger_type: unsetOr(z.enum(['api', 'manual', 'replay', 'schedule', 'webhook'])),
  ...ModelChoiceFields,
});

const withEitherSpelling = (entry: unknown): unknown =>
  isJsonObject(entry) ? { interruptId: entry.interrupt_id, ...entry } : entry;

export const ResumeBody = z.object({ resume: z.array(z.preprocess(withEitherSpelling, ResumeEntry)) });
