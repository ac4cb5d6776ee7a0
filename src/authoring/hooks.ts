import type { Json } from '../../aggregates/json.ts';
import type { Principal } from '../../aggregates/principal.ts';
import type { EndStatus, Failure } from '../../aggregates/run/events.ts';
import type { Interrupt } from '../../projections/views.ts';

type HookCall = {
  /** The same each time that this news is delivered, and for no other. */
  key: string;
  runId: string;
  /** The name of the agent or flow. */
  agent: string;
  threadId?: string;
  /** Of a call that moved to a run of its own, or of a delegated task: the run that it came from. */
  parentRunId?: string;
  /** Whom the run acts for. */
  principal: Principal;
  /** Aborts when the hook's time is up, or the process stops. */
  signal: AbortSignal;
};

export type ApprovalRequested = HookCall & { interrupt: Interrupt };

export type RunEnded = HookCall & { status: EndStatus; output: Json; error?: Failure };

/** Each is called until it returns, across crashes, and so perhaps more than once. */
export type Hooks = {
  approvalRequested?: (request: ApprovalRequested) => unknown;
  runEnded?: (run: RunEnded) => unknown;
};
