import { keyedId, keyOf } from '../../aggregates/keyed-ids.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import { agentsAskedAgain, hasFailedItems, heirloomsOfRetry } from '../../aggregates/run/inheriting/for-retry.ts';
import { hasEnded, type Run } from '../../aggregates/run/state.ts';
import { lastOfTurns } from '../../aggregates/thread/deferred.ts';
import type { TraceContext } from '../../aggregates/trace-context.ts';
import type { Context } from '../context.ts';
import type { Started } from '../start/record.ts';
import { agentToday, inPlaceOf, recordDerived } from './record.ts';
import { cannot, derivedOrigin, findSource } from './source.ts';

/** `allowAgents` may be given again a task that failed with them. */
type RetryRequest = Partial<TraceContext> & { allowAgents?: string[] };

/** A run has one retry, since a second would not know what the first has done. */
export const retryIdOf = ({ origin }: Run): string => keyedId('retry-', keyOf(origin.keySeed, 'retry'));

export const hasSomethingToRetry = (run: Run): boolean =>
  hasEnded(run) && (run.status !== 'success' || hasFailedItems(run));

async function whyNot({ threads }: Context, run: Run): Promise<string | undefined> {
  const { threadId, delegatedBy } = run.origin;
  if (!hasEnded(run)) return `it is still ${run.status}.`;
  if (!hasSomethingToRetry(run)) return 'it succeeded, and left no failed item of a map.';
  if (delegatedBy) return `another agent asked for it, and has been told how it ended. Retry that agent's run.`;
  if (threadId === undefined) return undefined;
  const thread = await threads.load(threadId);
  const turn = thread.turns.get(run.id);
  const isLast = turn?.status === 'ended' && turn.head === lastOfTurns(thread)?.sequence;
  return isLast ? undefined : 'its conversation has gone on since, and may have done what it left undone.';
}

/** `kept` counts the steps that the retry would take from the record. */
type Planned = { kept: number; begin(): Promise<Result<Started>> };

/** Checks everything and stores nothing. It gives the run's retry if there is one already. */
export async function planRetry(
  context: Context,
  who: Principal,
  sourceId: string,
  { allowAgents = [], traceId, traceparent }: RetryRequest = {},
): Promise<Result<Planned | Started>> {
  const source = await findSource(context, who, sourceId, 'retried');
  if (!source.ok) return source;
  const { run } = source.value;
  const runId = retryIdOf(run);
  const earlier = await context.runs.load(runId);
  if (earlier.status === 'erased') return cannot('retried', run, 'it has had its retry, which is erased.');
  if (earlier.status !== 'new') return ok({ run: earlier, created: false });
  const unfit = await whyNot(context, run);
  if (unfit) return cannot('retried', run, unfit);

  const steps = heirloomsOfRetry(source.value);
  const unallowed = agentsAskedAgain(source.value, steps).filter((agent) => !allowAgents.includes(agent));
  if (unallowed.length > 0) {
    const why = `${unallowed.join(', ')} would get a task again, and may have done part of it.`;
    return cannot('retried', run, `${why} If that is safe, allow it by name (--allow, or allow_agents).`);
  }
  const agent = await agentToday(context, who, run);
  if (!agent.ok) return agent;
  const given = { runId, triggerType: 'retry', requestDigest: runId, traceId, traceparent } as const;
  const { actsAs, instructions } = run.heritage ?? {};
  const derived = {
    agent: agent.value,
    origin: { ...derivedOrigin(context, run, agent.value, given), ...inPlaceOf(who, run) },
    principal: agent.value.principal,
    bequest: { steps, unknownCalls: run.unknownCalls, actsAs, instructions, mayAskAgain: allowAgents },
  };
  const kept = steps.filter(({ use }) => use === 'keep').length;
  return ok({ kept, begin: () => recordDerived(context, source.value, derived) });
}

/** Finishes a run on today's code, as a new run that keeps what had succeeded. */
export async function retryRun(...given: Parameters<typeof planRetry>): Promise<Result<Started>> {
  const planned = await planRetry(...given);
  if (!planned.ok) return planned;
  return 'run' in planned.value ? ok(planned.value) : planned.value.begin();
}
