import { streamName } from '../aggregates/identifiers.ts';
import { erases } from '../aggregates/run/erasure.ts';
import type { RunEvent } from '../aggregates/run/events.ts';
import { evolve } from '../aggregates/run/evolve.ts';
import { initial, isAtRest, type Run } from '../aggregates/run/state.ts';
import { type StoredEvent, upcast } from '../aggregates/stored-event.ts';
import type { EventLog, LiveBus, LiveChunk, StreamWatcher } from './ports.ts';

/** `run` is the state once the item has happened. */
export type FeedItem = { run: Run } & (
  | { type: 'begin' }
  | { type: 'event'; event: RunEvent }
  | { type: 'live'; chunk: LiveChunk }
  /** The last item: the run has ended, or waits for a person. */
  | { type: 'rest' }
);

export type FeedSources = { log: EventLog; watcher: StreamWatcher; live: LiveBus; liveBufferBytes: number };

const CHUNK_OVERHEAD_BYTES = 64;

const bytesOf = (chunk: LiveChunk): number =>
  CHUNK_OVERHEAD_BYTES + ('text' in chunk ? Buffer.byteLength(chunk.text) : 0);

const tellOfErasure = (events: readonly StoredEvent[]): boolean => events.some(({ event }) => erases(event));

/** Live chunks that a reader has not taken yet. */
class Backlog {
  private chunks: LiveChunk[] = [];
  bytes = 0;

  constructor(private readonly maxBytesPerChunk: number) {}

  add(chunk: LiveChunk): void {
    this.chunks.push(chunk);
    this.bytes += Math.min(bytesOf(chunk), this.maxBytesPerChunk);
  }

  /** Takes those of attempts that are executing, drops those of attempts that are over, and keeps those to come. */
  take(run: Run): LiveChunk[] {
    const { chunks } = this;
    this.chunks = [];
    this.bytes = 0;
    return chunks.filter((chunk) => {
      const attempt = run.steps.get(chunk.path)?.attempt ?? 0;
      if (chunk.attempt > attempt) this.add(chunk);
      return chunk.attempt === attempt && run.executing.has(chunk.path);
    });
  }
}

/**
 * A run as it happens: its events after a version, with the live output of its steps in between. Every gateway
 * translates this one feed. It only reads, so a reader that leaves changes nothing. It ends early when the signal
 * aborts, when the run is erased, or when its reader lets too much live output pile up, which `onOverflow` is told at
 * once.
 */
export async function* runFeed(
  { log, watcher, live, liveBufferBytes }: FeedSources,
  runId: string,
  afterVersion: number,
  signal: AbortSignal,
  onOverflow: () => void,
  rests: (run: Run) => boolean = isAtRest,
): AsyncGenerator<FeedItem> {
  const stream = streamName('run', runId);
  // One huge chunk says nothing of how fast its reader is.
  const backlog = new Backlog(liveBufferBytes / 2);
  let announced = 0;
  let overflowed = false;
  let stirred = false;
  let wake = (): void => {};
  const stir = (): void => {
    stirred = true;
    wake();
  };
  const unwatch = watcher.watch(stream, (version) => {
    announced = Math.max(announced, version);
    stir();
  });
  // What was published before the reader came is not its fault, and does not count against it.
  let allowanceBytes = Number.POSITIVE_INFINITY;
  const unsubscribe = live.subscribe(runId, (chunk) => {
    if (overflowed) return;
    overflowed = backlog.bytes > allowanceBytes;
    if (overflowed) onOverflow();
    else backlog.add(chunk);
    stir();
  });
  allowanceBytes = backlog.bytes + liveBufferBytes;
  signal.addEventListener('abort', stir);

  try {
    let run = initial;
    let unread = await log.read(stream, 0);
    if (tellOfErasure(unread)) return;
    for (const stored of unread.splice(0, afterVersion)) run = evolve(run, upcast(stored));
    yield { type: 'begin', run };
    while (!signal.aborted && !overflowed && !tellOfErasure(unread)) {
      for (const stored of unread) {
        for (const chunk of backlog.take(run)) yield { type: 'live', chunk, run };
        const event = upcast<RunEvent>(stored);
        run = evolve(run, event);
        yield { type: 'event', event, run };
      }
      stirred = false;
      for (const chunk of backlog.take(run)) yield { type: 'live', chunk, run };
      if (announced <= run.version) {
        if (rests(run)) return yield { type: 'rest', run };
        if (!stirred && !signal.aborted && !overflowed) {
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        }
      }
      unread = announced > run.version ? await log.read(stream, run.version) : [];
    }
  } finally {
    unwatch();
    unsubscribe();
    signal.removeEventListener('abort', stir);
  }
}
