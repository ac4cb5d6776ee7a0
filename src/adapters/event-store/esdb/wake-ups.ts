import { setTimeout } from 'node:timers/promises';
import type { RecordStore } from '../records.ts';
import type { Server } from './server.ts';

const RESUBSCRIBE_MS = 250;

export type WakeUps = { watch: RecordStore['watch']; stop(): Promise<void> };

/**
 * One subscription, from the first listener on, for all of them. It only wakes them, also each time that it comes back,
 * so what is appended while it is down is not missed.
 */
export function wakeUps(server: Server, prefix: string): WakeUps {
  const listeners = new Set<() => void>();
  const stopping = new AbortController();
  const { signal } = stopping;
  let following: Promise<void> | undefined;

  function wake(): void {
    for (const listener of listeners) listener();
  }

  async function follow(): Promise<void> {
    while (!signal.aborted) {
      // An outage is reported by the reads and appends that meet it.
      await server.subscribe(prefix, wake, signal).catch(() => {});
      await setTimeout(RESUBSCRIBE_MS, undefined, { signal }).catch(() => {});
    }
  }

  return {
    watch(listener) {
      listeners.add(listener);
      following ??= follow();
      return () => void listeners.delete(listener);
    },
    async stop() {
      stopping.abort();
      await following;
    },
  };
}
