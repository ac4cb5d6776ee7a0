import { streamName } from '../aggregates/identifiers.ts';
import { delegationIdOf } from '../aggregates/run/derived-ids.ts';
import { due } from '../aggregates/run/due.ts';
import type { Run } from '../aggregates/run/state.ts';
import { slicesOf } from '../aggregates/slices.ts';
import { newTraceId } from '../aggregates/trace-context.ts';
import type { Context } from './context.ts';
import { changeWebhooks } from './webhooks.ts';

// What an erasure owes after its tombstone. Each function can be repeated, and a crash half way leaves the rest due.

/** So many runs share a commit, and then other work has its turn. */
const RUNS_AT_ONCE = 32;

/** Writes their markers. The rest is then due in each delegation. */
async function eraseDelegationsOf({ delegations }: Context, { id, delegating: { count } }: Run): Promise<void> {
  for (let done = 0; done < count; done += RUNS_AT_ONCE) {
    const ids = Array.from({ length: Math.min(RUNS_AT_ONCE, count - done) }, (_none, index) =>
      delegationIdOf(id, done + index + 1),
    );
    await Promise.all(ids.map((each) => delegations.send(each, { type: 'EraseDelegation' })));
  }
}

/** Deletes what is before the run's marker, if that is owed. */
export async function purgeRun(context: Context, run: Run): Promise<void> {
  const { store, runs, purges } = context;
  const version = due(run)?.purgeBefore;
  if (version === undefined) return;
  const purge = async (): Promise<void> => {
    await eraseDelegationsOf(context, run);
    for (const forkId of await context.forks.load(run.id)) await eraseRun(context, forkId);
    await changeWebhooks(context, run, { type: 'EraseWebhooks' });
    await store.eraseBefore(streamName('run', run.id), version);
    await runs.send(run.id, { type: 'RecordPurge' });
  };
  const purging = purges.get(run.id) ?? purge().finally(() => purges.delete(run.id));
  purges.set(run.id, purging);
  await purging;
}

/** Says whether the run is gone. If it must end first, or has delegated, the rest is due elsewhere. */
async function eraseRun(context: Context, runId: string): Promise<boolean> {
  const sent = await context.runs.send(runId, { type: 'EraseRun' });
  if (!sent.ok) return true;
  await purgeRun(context, sent.value.state);
  return sent.value.state.status === 'erased' && sent.value.state.delegating.count === 0;
}

/** The marker comes last, because it forgets which runs the thread had. */
export async function eraseRunsOf(context: Context, threadId: string, runIds: readonly string[]): Promise<void> {
  const unfinishedRuns: string[] = [];
  for (const some of slicesOf(runIds, RUNS_AT_ONCE)) {
    const gone = await Promise.all(some.map((runId) => eraseRun(context, runId)));
    unfinishedRuns.push(...some.filter((_runId, index) => !gone[index]));
    await context.timers.idle();
  }
  await context.threads.send(threadId, { type: 'MarkErased', unfinishedRuns, traceId: newTraceId(context.ids) });
}

export async function purgeThread(context: Context, threadId: string, markerVersion: number): Promise<void> {
  await context.store.eraseBefore(streamName('thread', threadId), markerVersion);
  await context.threads.send(threadId, { type: 'RecordPurge', traceId: newTraceId(context.ids) });
}
