import { hasEnded, type Run, waitOf } from './state.ts';

/** What a run is owed. A run that waits for a person, or in its thread's queue, is owed nothing. */
export type RunDue = {
  /** Business with its thread, which any worker can do without a claim. */
  turn?: 'take' | 'close';
  /** Steps for the worker that holds, or takes, the claim. */
  work: boolean;
  /** The rest of a decision that was too large for one append. It needs no claim. */
  proceed?: true;
  /** What it must tell its delegations. That needs no claim. */
  errands?: true;
  /** Runs of their own for the calls that it has deferred. That needs no claim. */
  handOver?: true;
  /** When its first wait, or a step's time, runs out. */
  expiresAt?: string;
  /** The version of its marker, while the events before that are still to be deleted. */
  purgeBefore?: number;
};

function dueOfItself(run: Run): RunDue | undefined {
  if (run.marker && !run.marker.purged) return { work: false, purgeBefore: run.marker.version };
  if (run.status === 'new' || run.status === 'alias' || hasEnded(run)) return undefined;
  if (run.outcome) return { turn: 'close', work: false };
  if (run.turn === 'wanted') return { turn: 'take', work: false };
  const work = !run.ready.isEmpty() || !run.executing.isEmpty();
  if (run.hasYielded) return { work, proceed: true };
  if (run.deadlines.isEmpty() && run.openWaits.isEmpty()) return work ? { work } : undefined;
  let expiresAt = run.deadlines.min();
  for (const id of run.openWaits) {
    const deadline = waitOf(run, id).expiresAt;
    if (deadline !== undefined && (expiresAt === undefined || deadline < expiresAt)) expiresAt = deadline;
  }
  return work || expiresAt !== undefined ? { work, expiresAt } : undefined;
}

export function due(run: Run): RunDue | undefined {
  const own = dueOfItself(run);
  const owed: RunDue | undefined = run.toHandOver.length === 0 ? own : { work: false, ...own, handOver: true };
  return run.delegating.errands.isEmpty() ? owed : { work: false, ...owed, errands: true };
}
