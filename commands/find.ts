import { ChosenId, streamName } from '../aggregates/identifiers.ts';
import { maySee, type Principal } from '../aggregates/principal.ts';
import { ok, type Refused, type Result, refused } from '../aggregates/refusal.ts';
import type { Run } from '../aggregates/run/state.ts';
import type { Thread } from '../aggregates/thread/state.ts';
import type { Context } from './context.ts';

const MAX_ID_SHOWN = 64;

export const runNotFound = (id: string): Refused =>
  refused('RUN_NOT_FOUND', `There is no run ${JSON.stringify(id.slice(0, MAX_ID_SHOWN))}. Check the id.`);

/** The run that the id names, directly or as the id under which a client resumed it. It checks no owner. */
export async function resolveRun({ runs }: Context, id: string): Promise<Run | undefined> {
  if (!ChosenId.safeParse(id).success) return undefined;
  const named = await runs.load(id);
  if (named.aliasOf !== undefined) return runs.load(named.aliasOf);
  return named.status === 'new' ? undefined : named;
}

/** Someone else's run looks like one that does not exist. */
export async function findRun(context: Context, who: Principal, id: string): Promise<Result<Run>> {
  const run = await resolveRun(context, id);
  return run && maySee(who, run.principal) ? ok(run) : runNotFound(id);
}

export async function findThread({ threads }: Context, who: Principal, id: string): Promise<Result<Thread>> {
  const thread = ChosenId.safeParse(id).success ? await threads.load(id) : undefined;
  return thread?.status === 'active' && maySee(who, thread.owner)
    ? ok(thread)
    : refused('THREAD_NOT_FOUND', `There is no thread ${JSON.stringify(id.slice(0, MAX_ID_SHOWN))}. Check the id.`);
}

/** The run that has the thread's turn, if any has. */
export const holderOf = async ({ runs }: Context, thread: Thread): Promise<Run | undefined> =>
  thread.holder === null ? undefined : runs.load(thread.holder);

/** Gives the run once it satisfies `isDone`, or as it stands when the signal aborts or the time is up. */
export async function awaitRun(
  { runs, signals, timers }: Context,
  id: string,
  isDone: (run: Run) => boolean,
  { signal, timeoutMs }: { signal?: AbortSignal; timeoutMs?: number } = {},
): Promise<Run> {
  let announced = 0;
  let givenUp = signal?.aborted ?? false;
  let wake = (): void => {};
  const giveUp = (): void => {
    givenUp = true;
    wake();
  };
  const unwatch = signals.watch(streamName('run', id), (version) => {
    announced = Math.max(announced, version);
    wake();
  });
  const cancelTimer = timeoutMs === undefined ? undefined : timers.after(timeoutMs, giveUp);
  signal?.addEventListener('abort', giveUp);
  try {
    for (;;) {
      const run = await runs.load(id);
      while (!isDone(run) && !givenUp && announced <= run.version) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      if (isDone(run) || givenUp) return run;
    }
  } finally {
    unwatch();
    cancelTimer?.();
    signal?.removeEventListener('abort', giveUp);
  }
}
