import { streamName } from '../aggregates/identifiers.ts';
import type { Run } from '../aggregates/run/state.ts';
import type { Context } from './context.ts';

/**
 * Waits for as long as a run is in its thread's queue. If the run that has the turn stops to ask something, it gives
 * that run: the client that waits here may be the only one left to answer.
 */
export async function awaitBlocker(
  { runs, threads, signals, awaitObservers }: Context,
  { id, origin: { threadId = '' } }: Run,
  signal: AbortSignal,
  sawHolder?: (holder: Run) => Promise<void>,
): Promise<Run | undefined> {
  for (const observer of awaitObservers) observer(id);
  let wake = (): void => {};
  const stir = (): void => wake();
  const unwatchThread = signals.watch(streamName('thread', threadId), stir);
  let unwatchHolder = (): void => {};
  signal.addEventListener('abort', stir);
  try {
    while (!signal.aborted) {
      const stirred = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const { status, turns, queue, holder } = await threads.load(threadId);
      if (status !== 'active' || turns.get(id)?.status !== 'queued') break;
      unwatchHolder();
      if (holder !== null && !queue.some(({ replaces }) => replaces)) {
        unwatchHolder = signals.watch(streamName('run', holder), stir);
        const run = await runs.load(holder);
        if (run.status === 'waiting_input') return run;
        await sawHolder?.(run);
      }
      await stirred;
    }
    return undefined;
  } finally {
    unwatchThread();
    unwatchHolder();
    signal.removeEventListener('abort', stir);
  }
}
