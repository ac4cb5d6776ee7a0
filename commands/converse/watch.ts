import type { Principal } from '../../aggregates/principal.ts';
import { ok } from '../../aggregates/refusal.ts';
import type { Run } from '../../aggregates/run/state.ts';
import type { Thread } from '../../aggregates/thread/state.ts';
import type { Context } from '../context.ts';
import { findThread, holderOf } from '../find.ts';
import { type Leg, rejoin, sentIn } from './exchange.ts';

/** All that is under way: the run that has the turn, and then those that are queued. */
export async function underWayOn({ runs }: Context, thread: Thread, holder: Run): Promise<Leg> {
  const place = { threadId: thread.id };
  const queued = await Promise.all(thread.queue.map(({ runId }) => runs.load(runId)));
  const legOf = (run: Run, [next, ...rest]: Run[]): Leg =>
    next
      ? { ...rejoin(place, run, [next, ...rest].flatMap(sentIn)), followUp: ok(legOf(next, rest)) }
      : rejoin(place, run);
  return legOf(holder, queued);
}

/** A look at a thread, which changes nothing. Someone else's looks like one that does not exist. */
export async function watchThread(context: Context, who: Principal, threadId: string): Promise<Leg | undefined> {
  const thread = await findThread(context, who, threadId);
  if (!thread.ok) return undefined;
  const holder = await holderOf(context, thread.value);
  return holder ? underWayOn(context, thread.value, holder) : rejoin({ threadId }, undefined);
}
