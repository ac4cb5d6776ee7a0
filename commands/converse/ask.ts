import { invalid, ok, type Result } from '../../aggregates/refusal.ts';
import { openWaitsOf, type Run } from '../../aggregates/run/state.ts';
import { busyPolicyOf } from '../agents/find.ts';
import type { Context } from '../context.ts';
import { retriesFailure } from '../question.ts';
import { replaceRun } from '../turns.ts';
import { alias, type Leg, queuedFor, rejoin, type Scene, start } from './exchange.ts';
import { underWayOn } from './watch.ts';

/** Takes an exchange that answers nothing: a new message, a second try, or only a look at the thread. */
export async function ask(context: Context, scene: Scene, holder: Run | undefined): Promise<Result<Leg>> {
  const { exchange, thread, merged } = scene;
  const branches = merged.placement.branchFrom !== null;
  if (holder && merged.fresh.length === 0 && !(merged.asks && branches)) {
    if (holder.status !== 'waiting_input') await alias(context, scene, holder);
    return ok(await underWayOn(context, thread, holder));
  }
  if (!holder && (await retriesFailure(context, thread, exchange.messages, merged))) {
    const leg = await start(context, scene);
    return leg.ok ? ok({ ...leg.value, rejoins: true }) : leg;
  }
  if (!merged.asks) {
    return thread.status === 'new'
      ? invalid({ field: 'messages', reason: 'must hold a user message to open a thread' })
      : ok(rejoin(scene, undefined));
  }
  const waiting = holder?.status === 'waiting_input' ? holder : undefined;
  const queues = busyPolicyOf(context, exchange.agentCode) === 'queue';
  // The person has taken back what the run asks about, or was told that it had finished and never ran its tools.
  const movesOn =
    waiting && ((queues && branches) || openWaitsOf(waiting).every(({ reason }) => reason === 'frontend_tool'));
  if (waiting && queues && !movesOn) return ok(rejoin(scene, waiting, merged.fresh));
  const queued = await queuedFor(context, scene);
  if (queued) await alias(context, scene, queued);
  const leg = queued ? ok(rejoin(scene, queued)) : await start(context, scene, movesOn ? 'queue' : undefined);
  if (leg.ok && movesOn) await replaceRun(context, waiting.id);
  return leg;
}
