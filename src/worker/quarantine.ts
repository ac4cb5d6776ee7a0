import type { Run } from '../../aggregates/run/state.ts';
import { CRASHES_BEFORE_ALONE } from '../../aggregates/run/work.ts';
import type { Clock } from '../../commands/ports.ts';

/** Taking over a claim that was never given back counts as one more crash. */
export const isSuspect = (run: Run): boolean => run.workerId !== null && run.crashes + 1 >= CRASHES_BEFORE_ALONE;

/**
 * Tries a run that may be killing its workers with no other run beside it, so that the others are not blamed for it.
 * Suspects go strictly one at a time. Ordinary runs are held back only for `patienceMs` while the worker empties, and as
 * long again while the suspect runs, so that a slow suspect cannot stop them either.
 */
export class Quarantine {
  private trial: { runId: string; untilMs: number; hasBegun: boolean } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly patienceMs: number,
  ) {}

  holdsOthersBack(): boolean {
    return this.trial !== undefined && this.clock.monotonicMs() < this.trial.untilMs;
  }

  /** Whether the suspect's trial begins now. */
  admits(runId: string, executing: number): boolean {
    const nowMs = this.clock.monotonicMs();
    // Another worker may have taken the one that was waiting.
    if (this.trial && !this.trial.hasBegun && nowMs > this.trial.untilMs + this.patienceMs) this.trial = undefined;
    this.trial ??= { runId, untilMs: nowMs + this.patienceMs, hasBegun: false };
    if (this.trial.runId !== runId || (executing > 0 && nowMs < this.trial.untilMs)) return false;
    this.trial = { runId, untilMs: nowMs + this.patienceMs, hasBegun: true };
    return true;
  }

  /** The run got somewhere, or is no longer this worker's. Says whether that ended a trial. */
  release(runId: string): boolean {
    if (this.trial?.runId !== runId) return false;
    this.trial = undefined;
    return true;
  }
}
