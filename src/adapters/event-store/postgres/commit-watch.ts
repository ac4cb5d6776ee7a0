import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { postgresConfig } from '../../postgres.ts';
import type { RecordStore } from '../records.ts';
import { COMMIT_CHANNEL } from './schema.ts';

const POLL_MS = 500;

export type CommitWatch = {
  /** Goes with this store's commits, so that their notifications wake nobody a second time. */
  writer: string;
  watch: RecordStore['watch'];
  announce(): void;
  stirs(): number;
  close(): void;
};

/** Notifications only make it sooner. They are lost with a connection, and never come through some poolers. */
export function watchCommits(url: string): CommitWatch {
  const writer = randomUUID();
  const listeners = new Set<() => void>();
  let client: pg.Client | undefined;
  let timer: NodeJS.Timeout | undefined;

  function announce(): void {
    for (const listener of listeners) listener();
  }

  let stirs = 0;
  function stir(): void {
    stirs += 1;
    announce();
  }

  function hangUp(which = client): void {
    if (which === client) client = undefined;
    void which?.end();
  }

  async function listen(): Promise<void> {
    const own = new pg.Client(postgresConfig(url));
    client = own;
    own.connection.stream.on('connect', () => (own as pg.Client & { unref(): void }).unref());
    own.on('error', () => hangUp(own)).on('notification', ({ payload }) => payload !== writer && stir());
    try {
      await own.connect();
      await own.query(`LISTEN ${COMMIT_CHANNEL}`);
      stir();
    } catch {
      // The listeners' reads meet the same failure, where it can be reported.
      hangUp(own);
    }
  }

  function poll(): void {
    if (!client) listen().catch(() => {});
    stir();
  }

  // The timer outlives a listener, because a subscriber stops watching between pages.
  function watch(listener: () => void): () => void {
    if (!timer) poll();
    timer ??= setInterval(poll, POLL_MS);
    timer.ref();
    listeners.add(listener);
    return () => {
      listeners.delete(listener);
      if (listeners.size === 0) timer?.unref();
    };
  }

  function close(): void {
    clearInterval(timer);
    hangUp();
  }

  return { writer, watch, announce, stirs: () => stirs, close };
}
