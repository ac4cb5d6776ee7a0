import { ChosenId, streamName } from '../aggregates/identifiers.ts';
import { isOwner, maySee, type Principal } from '../aggregates/principal.ts';
import { ok, quotedName, type Refused, type Result, refused } from '../aggregates/refusal.ts';
import type { Run } from '../aggregates/run/state.ts';
import type { Thread } from '../aggregates/thread/state.ts';
import type { Context } from './context.ts';
import { patiently } from './patiently.ts';

export const runNotFound = (id: string): Refused =>
  refused('RUN_NOT_FOUND', `There is no run ${quotedName(id)}. Check the id.`);

export const threadNotFound = (id: string): Refused =>
  refused('THREAD_NOT_FOUND', `There is no thread ${quotedName(id)}. Check the id.`);

/** The run that the id names, directly or as the id under which a client resumed it. It may be erased. */
export async function runNamed({ runs }: Context, id: string): Promise<Run | undefined> {
  if (!ChosenId.safeParse(id).success) return undefined;
  const named = await runs.load(id);
  if (named.aliasOf !== undefined) return runs.load(named.aliasOf);
  return named.status === 'new' ? undefined : named;
}

/** A run is gone from its thread's tombstone on, which may be a while before the run hears of it. */
export async function isErased({ threads }: Context, run: Run): Promise<boolean> {
  const { threadId } = run.origin;
  if (run.erasedAt !== undefined || threadId === undefined) return run.erasedAt !== undefined;
  const { remains } = await threads.load(threadId);
  return remains !== undefined && isOwner(run.principal, remains.owner);
}

/** The run that the id names, unless it is erased. It checks no owner. */
export async function resolveRun(context: Context, id: string): Promise<Run | undefined> {
  const run = await runNamed(context, id);
  return run && !(await isErased(context, run)) ? run : undefined;
}

/** Someone else's run looks like one that does not exist. */
export async function findRun(context: Context, who: Principal, id: string): Promise<Result<Run>> {
  const run = await resolveRun(context, id);
  return run && maySee(who, run.principal) ? ok(run) : runNotFound(id);
}

export async function findThread({ threads }: Context, who: Principal, id: string): Promise<Result<Thread>> {
  const thread = ChosenId.safeParse(id).success ? await threads.load(id) : undefined;
  return thread?.status === 'active' && maySee(who, thread.owner) ? ok(thread) : threadNotFound(id);
}

/** The run that has the thread's turn, if any has. */
export const holderOf = async ({ runs }: Context, thread: Thread): Promise<Run | undefined> =>
  thread.holder === null ? undefined : runs.load(thread.holder);

export type Patience = { signal?: AbortSignal; timeoutMs?: number };

/** Gives the run once it satisfies `isDone`, or as it stands when the signal aborts or the time is up. */
export function awaitRun(
  context: Context,
  id: string,
  isDone: (run: Run) => boolean,
  patience?: Patience,
): Promise<Run> {
  for (const observer of context.awaitObservers) observer(id);
  return awaitState(
    context,
    streamName('run', id),
    (version) => context.runs.loadAtLeast(id, version),
    isDone,
    patience,
  );
}

/** As `awaitRun`. */
export const awaitThread = (
  context: Context,
  id: string,
  isDone: (thread: Thread) => boolean,
  patience?: Patience,
): Promise<Thread> =>
  awaitState(
    context,
    streamName('thread', id),
    (version) => context.threads.loadAtLeast(id, version),
    isDone,
    patience,
  );

export async function awaitState<State extends { version: number }>(
  { signals, timers }: Context,
  stream: string,
  loadAtLeast: (version: number) => Promise<State>,
  isDone: (state: State) => boolean,
  { signal, timeoutMs }: Patience = {},
): Promise<State> {
  let announced = 0;
  const patience = { aborted: signal?.aborted ?? false };
  let wake = (): void => {};
  const giveUp = (): void => {
    patience.aborted = true;
    wake();
  };
  const unwatch = signals.watch(stream, (version) => {
    announced = Math.max(announced, version);
    wake();
  });
  const cancelTimer = timeoutMs === undefined ? undefined : timers.after(timeoutMs, giveUp);
  signal?.addEventListener('abort', giveUp);
  try {
    // Only the first look must reach the store: whatever is committed after it is announced.
    for (let wanted = Number.POSITIVE_INFINITY; ; wanted = announced) {
      const state = await patiently({ timers }, () => loadAtLeast(wanted), patience);
      while (!isDone(state) && !patience.aborted && announced <= state.version) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      if (isDone(state) || patience.aborted) return state;
    }
  } finally {
    unwatch();
    cancelTimer?.();
    signal?.removeEventListener('abort', giveUp);
  }
}
