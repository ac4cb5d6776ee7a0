import type { Thread } from './state.ts';

export type ThreadDue =
  /** A newer run replaces these. */
  | { type: 'cancel'; runIds: string[] }
  /** The thread is free, and this run is first in its queue. */
  | { type: 'offer'; runId: string };

export function due(thread: Thread): ThreadDue | undefined {
  const replacing = thread.queue.findLastIndex((queued) => queued.replaces);
  if (replacing !== -1) {
    const runIds = thread.queue.slice(0, replacing).map((queued) => queued.runId);
    if (thread.holder !== null) runIds.push(thread.holder);
    if (runIds.length > 0) return { type: 'cancel', runIds };
  }
  const first = thread.queue[0];
  return first && thread.holder === null ? { type: 'offer', runId: first.runId } : undefined;
}
