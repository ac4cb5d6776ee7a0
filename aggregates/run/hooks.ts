import type { Decided } from '../machine.ts';
import { ok, type Result } from '../refusal.ts';
import type { CommandOf } from './commands.ts';
import { askerOf } from './delegating/child.ts';
import type { RunEvent } from './events.ts';
import type { Delivery, HookEvent, HookName, Owed } from './hook-events.ts';
import { type Run, type Wait, waitOf } from './state.ts';
import { later } from './step-events.ts';

// A call of the app's hook is owed only because an event says so, in the append that gave cause for it. So reading the
// log again owes nothing, and neither does the past when a hook is new.

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 3_600_000;

export function evolveHooks(run: Run, event: HookEvent & { at: string }): Run {
  if (event.type === 'HooksAttached') return { ...run, hooks: [...run.hooks, ...event.hooks] };
  if (event.type === 'HooksOwed') {
    const fresh = { attempt: 0, dueAt: event.at, claimedBy: null };
    const added = event.added.map((owed): [string, Delivery] => [owed.waitId ?? owed.hook, { ...owed, ...fresh }]);
    return { ...run, deliveries: run.deliveries.merge(added) };
  }
  const change = (changes: Partial<Delivery>): Run => ({
    ...run,
    deliveries: run.deliveries.update(event.id, (delivery) => delivery && { ...delivery, ...changes }),
  });
  if (event.type === 'HookStarted') return change({ attempt: event.attempt, claimedBy: event.workerId });
  return event.retryAt === undefined
    ? { ...run, deliveries: run.deliveries.delete(event.id) }
    : change({ dueAt: event.retryAt, claimedBy: null });
}

/** A local child's own run tells of its wait, so the copy in its parent does not. */
const asksForApproval = (run: Run, wait: Wait): boolean =>
  (wait.reason === 'tool_call' || wait.reason === 'tool_outcome_unknown' || wait.approverScope !== undefined) &&
  askerOf(run, wait).runId === undefined;

function owedFor(run: Run, event: RunEvent): Owed[] {
  if (event.type === 'RunEnded') return [{ hook: 'runEnded' }, { hook: 'scoring' }];
  const asks = event.type === 'WaitOpened' && asksForApproval(run, waitOf(run, event.waitId));
  return asks ? [{ hook: 'approvalRequested', waitId: event.waitId }] : [];
}

/** What must share a decision's append. `offered` are the hooks that the deciding process has for the run's agent. */
export function hooksAfter(
  { state, events }: Decided<Run, RunEvent>,
  offered: readonly HookName[],
  at: string,
): RunEvent[] {
  if (offered.length + state.hooks.length === 0 || events.length === 0) return [];
  const ends = events.some(({ type }) => type === 'RunEnded');
  if (state.status === 'alias' || state.erasedAt !== undefined || (state.endedAt !== undefined && !ends)) return [];
  const hooks = offered.filter((hook) => !state.hooks.includes(hook));
  const added = events
    .flatMap((event) => owedFor(state, event))
    .filter(({ hook }) => offered.includes(hook) || state.hooks.includes(hook));
  const following: RunEvent[] = hooks.length > 0 ? [{ type: 'HooksAttached', at, hooks }] : [];
  if (added.length > 0 || (ends && !state.deliveries.isEmpty())) following.push({ type: 'HooksOwed', at, added });
  return following;
}

export function startHook(run: Run, { at, id, attempt, workerId }: CommandOf<'StartHook'>): Result<RunEvent[]> {
  const delivery = run.deliveries.get(id);
  const isNext = delivery?.claimedBy === null && delivery.attempt === attempt - 1 && run.erasedAt === undefined;
  return ok(isNext ? [{ type: 'HookStarted', at, id, attempt, workerId }] : []);
}

/** Any attempt that delivered settles it. Only the one that is under way can put it off. */
export function endHook(run: Run, { at, id, attempt, delivered }: CommandOf<'EndHook'>): Result<RunEvent[]> {
  const delivery = run.deliveries.get(id);
  if (delivery && delivered) return ok([{ type: 'HookEnded', at, id }]);
  if (delivery?.attempt !== attempt || delivery.claimedBy === null) return ok([]);
  const retryAt = later(at, Math.min(FIRST_RETRY_MS * 2 ** (attempt - 1), LONGEST_RETRY_MS));
  return ok([{ type: 'HookEnded', at, id, retryAt }]);
}
