import type { Thread } from './state.ts';

type ThreadDue =
  /** A newer run replaces the one that has the turn. */
  | { type: 'cancel'; runId: string }
  /** The thread is free, and this run is first in its queue. */
  | { type: 'offer'; runId: string }
  /** Its runs are to be erased, the live ones first, and then it gets its marker. */
  | { type: 'erase'; runIds: string[] }
  /** The events before its marker are to be deleted. */
  | { type: 'purge'; before: number };

function liveRunsFirst({ holder, queue, turns, deferred }: Thread): string[] {
  const queued = queue.map(({ runId }) => runId);
  return [...new Set([...(holder === null ? [] : [holder]), ...queued, ...deferred.keys(), ...turns.keys()])];
}

export function due(thread: Thread): ThreadDue | undefined {
  if (thread.status === 'erasing') return { type: 'erase', runIds: liveRunsFirst(thread) };
  if (thread.marker) return thread.marker.purged ? undefined : { type: 'purge', before: thread.marker.version };
  // A queued run is replaced only once it has the turn, so that its message joins the history all the same.
  if (thread.holder !== null && thread.queue.some(({ replaces }) => replaces))
    return { type: 'cancel', runId: thread.holder };
  const first = thread.queue[0];
  return first && thread.holder === null ? { type: 'offer', runId: first.runId } : undefined;
}
