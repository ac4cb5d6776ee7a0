import { digest } from '../aggregates/digest.ts';
import * as stream from '../aggregates/eval-rounds.ts';
import { newTraceId } from '../aggregates/trace-context.ts';
import type { Context } from './context.ts';
import { Repository } from './repository.ts';

/** Nothing is recorded until `begin`. */
type Eval = {
  evalId: string;
  startedAt: string;
  isResumed: boolean;
  begin(): Promise<unknown>;
  finish(): Promise<unknown>;
};

const CACHE_BYTES = 1024;

/**
 * The unfinished eval of this identity, or else the next one. A finished one is never reused, because the code behind
 * a tool or a scorer may have changed while its identity stayed the same.
 */
export async function findEval(context: Context, identity: unknown, afresh: boolean): Promise<Eval> {
  const evals = new Repository<stream.Rounds, stream.RoundCommand, stream.RoundEvent>(
    { ...stream, kind: 'eval', traceOf: () => newTraceId(context.ids) },
    context,
    CACHE_BYTES,
  );
  const id = digest(identity).slice(0, 16);
  const last = await evals.load(id);
  const isResumed = last.isOpen && !afresh;
  const { round, startedAt } = isResumed ? last : { round: last.round + 1, startedAt: context.clock.now() };
  return {
    evalId: `${id}-${round}`,
    startedAt,
    isResumed,
    begin: () => evals.send(id, { type: 'StartEval', round, at: startedAt }),
    finish: () => evals.send(id, { type: 'FinishEval', round, at: context.clock.now() }),
  };
}
