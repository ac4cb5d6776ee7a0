import { isOwner, type Principal } from '../../aggregates/principal.ts';
import type { Result } from '../../aggregates/refusal.ts';
import type { Origin } from '../../aggregates/run/events.ts';
import type { Source } from '../../aggregates/run/inheriting/bequeath.ts';
import type { Bequest } from '../../aggregates/run/inheriting/heritage.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { initial as noThread } from '../../aggregates/thread/state.ts';
import { findAgent, type Startable } from '../agents/find.ts';
import type { Context } from '../context.ts';
import { isErased } from '../find.ts';
import type { CatalogEntry } from '../ports.ts';
import { recordRun, type Started } from '../start/record.ts';
import { checkModelOf } from './source.ts';

type Derived = {
  agent: CatalogEntry;
  origin: Origin;
  principal: Principal;
  bequest?: Bequest;
  input?: Run['input'];
};

/** An owner acts with the rights that they have now. For an admin, the run acts as it did. */
export const agentToday = (context: Context, who: Principal, run: Run, version?: number): Promise<Result<Startable>> =>
  findAgent(context, isOwner(who, run.principal) ? who : run.principal, run.origin.agentCode, version);

/** The facts of a run that takes its source's place: on a thread, it answers the same question on a new branch. */
export const inPlaceOf = (who: Principal, { origin, principal, head }: Run): Partial<Origin> => ({
  ...(!isOwner(who, principal) && { requestedBy: who.id }),
  ...(origin.threadId !== undefined && {
    threadId: origin.threadId,
    placement: { branchFrom: head, seen: head },
    onBusy: 'reject',
  }),
});

/** Only retention erases any other run, and that takes each run by its own age. */
const mayBeErased = ({ origin }: Run): boolean =>
  !!(origin.threadId ?? origin.history ?? origin.delegatedBy ?? origin.source);

export async function recordDerived(context: Context, source: Source, derived: Derived): Promise<Result<Started>> {
  const { runs, threads, forks } = context;
  const { run, firstState: state } = source;
  const { agent, origin, principal, bequest, input = run.input } = derived;
  const { runId, threadId, traceId } = origin;
  const usable = checkModelOf(context, agent, origin);
  if (!usable.ok) return usable;
  // It holds its source's text. The list hears first, so that no run exists which the source's erasure would miss.
  const followsSource = threadId === undefined && mayBeErased(run);
  if (followsSource) await forks.send(run.id, { runId, traceId });
  const thread = threadId === undefined ? noThread : await threads.load(threadId);
  const flowInput = run.flowInput === run.input ? undefined : run.flowInput;
  const creation = { origin, principal, input, flowInput, client: { ...run.client, state }, bequest };
  const started = await recordRun(context, agent.definition, thread, creation);
  if (followsSource && (await isErased(context, await runs.load(run.id)))) await runs.send(runId, { type: 'EraseRun' });
  return started;
}
