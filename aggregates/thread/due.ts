import type { Thread } from './state.ts';

export type ThreadDue =
  /** A newer run replaces these. */
  | { type: 'cancel'; runIds: string[] }
  /** The thread is free, and this run is first in its queue. */
  | { type: 'offer'; runId: string }
  /** Its runs are to be erased, the live ones first, and then it gets its marker. */
  | { type: 'erase'; runIds: string[] }
  /** The events before its marker are to be deleted. */
  | { type: 'purge'; before: number };

function liveRunsFirst({ holder, queue, turns }: Thread): string[] {
  const queued = queue.map(({ runId }) => runId);
  return [...new Set([...(holder === null ? [] : [holder]), ...queued, ...turns.keys()])];
}

export function due(thread: Thread): ThreadDue | undefined {
  if (thread.status === 'erasing') return { type: 'erase', runIds: liveRunsFirst(thread) };
  if (thread.marker) return thread.marker.purged ? undefined : { type: 'purge', before: thread.marker.version };
  const replacing = thread.queue.findLastIndex((queued) => queued.replaces);
  if (replacing !== -1) {
    const runIds = thread.queue.slice(0, replacing).map((queued) => queued.runId);
    if (thread.holder !== null) runIds.push(thread.holder);
    if (runIds.length > 0) return { type: 'cancel', runIds };
  }
  const first = thread.queue[0];
  return first && thread.holder === null ? { type: 'offer', runId: first.runId } : undefined;
}
