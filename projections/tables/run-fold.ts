import { LRUCache } from 'lru-cache';
import type { RunEvent } from '../../aggregates/run/events.ts';
import { evolve } from '../../aggregates/run/evolve.ts';
import { hasEnded, initial, needsPerson, type Run, stepAt, waitOf } from '../../aggregates/run/state.ts';
import { type StoredEvent, upcast } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../ports.ts';
import { attemptRows, interruptRow, runRow } from './run-rows.ts';
import { interrupts, runSteps, runs } from './schema.ts';
import type { RowSink, StreamFold } from './stream-fold.ts';
import { applying } from './unappliable.ts';

const CACHE_BYTES = 32 * 1024 * 1024;

/** `size` is that of the events behind the state. */
type Folded = { run: Run; size: number };

const NOTHING_FOLDED: Folded = { run: initial, size: 0 };

const foldOne = ({ run, size }: Folded, stored: StoredEvent): Folded =>
  applying(stored, () => {
    if (stored.version !== run.version + 1) throw new Error(`the log lacks event ${run.version + 1}.`);
    return { run: evolve(run, upcast<RunEvent>(stored)), size: size + stored.size };
  });

function putTouchedRows(run: Run, events: readonly RunEvent[], put: RowSink): void {
  const paths = new Set(events.flatMap((event) => ('path' in event ? [event.path] : [])));
  for (const waitId of new Set(events.flatMap((event) => ('waitId' in event ? [event.waitId] : [])))) {
    const wait = waitOf(run, waitId);
    paths.add(wait.path);
    if (needsPerson(wait)) put(interrupts, interruptRow(run, wait));
  }
  for (const path of paths) for (const row of attemptRows(run, stepAt(run, path))) put(runSteps, row);
  put(runs, runRow(run));
}

export function runFold(log: EventLog): StreamFold {
  const unfinished = new LRUCache<string, Folded>({
    maxSize: CACHE_BYTES,
    // A run that outgrows the cache is kept alone, or it would be refolded for every batch.
    sizeCalculation: ({ size }) => Math.min(size, CACHE_BYTES),
  });

  async function before({ stream, version }: StoredEvent): Promise<Folded> {
    if (version === 1) return NOTHING_FOLDED;
    const cached = unfinished.get(stream);
    if (cached?.run.version === version - 1) return cached;
    return (await log.read(stream, 0, version - 1)).reduce(foldOne, NOTHING_FOLDED);
  }

  return async (events, put) => {
    const [first] = events;
    const folded = events.reduce(foldOne, await before(first));
    const { run } = folded;
    if (run.status === 'alias') return;
    applying(first, () => putTouchedRows(run, events.map(upcast<RunEvent>), put));
    if (hasEnded(run)) unfinished.delete(first.stream);
    else unfinished.set(first.stream, folded);
  };
}
