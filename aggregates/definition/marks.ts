import type { Limits } from '../limits.ts';
import type { ToolDefinition } from './definition.ts';

/** What the user says of a tool. */
export type Marks = {
  readOnly?: boolean;
  idempotent?: boolean;
  scopes?: readonly string[];
  approval?: boolean | ((...given: never) => unknown);
  approverScope?: string;
  approvalTimeoutMs?: number;
  timeoutMs?: number;
  retry?: { attempts: number; delayMs?: number };
};

const DEFAULT_RETRY_DELAY_MS = 100;
export const MAX_RETRY_ATTEMPTS = 20;
/** Of any timeout or delay that a user writes: a year. */
export const MAX_DURATION_MS = 365 * 24 * 3_600_000;

/** The marks as a run is pinned to them, with the defaults filled in. */
export const guardsOf = (marks: Marks, limits: Limits): Pick<ToolDefinition, keyof Marks> => ({
  scopes: [...(marks.scopes ?? [])],
  readOnly: marks.readOnly ?? false,
  idempotent: marks.idempotent ?? false,
  approval: typeof marks.approval === 'function' ? 'conditional' : marks.approval ? 'always' : 'never',
  approverScope: marks.approverScope,
  approvalTimeoutMs: marks.approvalTimeoutMs,
  timeoutMs: marks.timeoutMs ?? limits.toolTimeoutMs,
  retry: { attempts: marks.retry?.attempts ?? 1, delayMs: marks.retry?.delayMs ?? DEFAULT_RETRY_DELAY_MS },
});
