import { setImmediate } from 'node:timers/promises';
import type { Position, StoredEvent } from '../../../aggregates/stored-event.ts';
import type { RecordStore } from './records.ts';

export type PageSource = {
  readPage(after: Position | null): Promise<StoredEvent[]>;
  watch: RecordStore['watch'];
};

/**
 * Follows the log until any of the signals aborts. A wake-up only prompts a read from the last position, so it cannot
 * cause a gap or a repeat. Between pages nothing is held, so a subscriber that walks away leaks nothing.
 */
export async function* follow(
  source: PageSource,
  after: Position | null,
  signals: readonly AbortSignal[],
): AsyncGenerator<StoredEvent[]> {
  for (let position = after; ; ) {
    const page = await nextPage(source, position, signals);
    const last = page.at(-1);
    if (!last || anyAborted(signals)) return;
    position = last.position;
    yield page;
    // Catching up through a synchronous driver would otherwise starve timers and sockets.
    await setImmediate();
  }
}

const anyAborted = (signals: readonly AbortSignal[]): boolean => signals.some((signal) => signal.aborted);

/** Empty only after an abort. */
async function nextPage(
  source: PageSource,
  after: Position | null,
  signals: readonly AbortSignal[],
): Promise<StoredEvent[]> {
  if (anyAborted(signals)) return [];
  let resolveWoken = (): void => {};
  const wake = (): void => resolveWoken();
  const stopWatching = source.watch(wake);
  for (const signal of signals) signal.addEventListener('abort', wake);
  try {
    while (!anyAborted(signals)) {
      // Made before the read, so that a commit during the read is not slept through.
      const woken = new Promise<void>((resolve) => {
        resolveWoken = resolve;
      });
      const page = await source.readPage(after);
      if (page.length > 0) return page;
      await woken;
    }
    return [];
  } finally {
    stopWatching();
    for (const signal of signals) signal.removeEventListener('abort', wake);
  }
}
