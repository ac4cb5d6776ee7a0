import type { Json } from '../../aggregates/json.ts';
import type { Usage } from '../../aggregates/message.ts';
import type { Failure, StepKind } from '../../aggregates/run/events.ts';
import type { LiveDelta } from '../../projections/ports.ts';

export type ObservedStep = {
  runId: string;
  traceId: string;
  /** The name of the agent or flow. */
  agent: string;
  threadId?: string;
  /** Unique within the run, such as `support/call-1`. */
  path: string;
  kind: StepKind;
  name: string;
  /** From 1. */
  attempt: number;
};

/** `usage` is a model call's. */
type Finished = ObservedStep & { durationMs: number; usage?: Usage };

/** Each is called at most once for a piece of news, by the process that has it. No run waits for one. */
export type Observers = {
  stepStarted?: (step: ObservedStep & { input?: Json }) => unknown;
  /** A piece of what a running step writes: a model's tokens, or a tool's progress. */
  stepOutput?: (step: ObservedStep & { chunk: LiveDelta }) => unknown;
  stepEnded?: (step: Finished & { status: 'success' | 'skipped' | 'deferred'; output?: Json }) => unknown;
  /** Unless `final`, only the attempt has failed: the step is tried again, or a person is asked. */
  stepFailed?: (
    step: Finished & {
      status: 'failed' | 'refused' | 'unknown' | 'cancelled' | 'interrupted';
      error?: Failure;
      final: boolean;
    },
  ) => unknown;
};
