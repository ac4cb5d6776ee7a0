import { LRUCache } from 'lru-cache';
import { isMarker } from '../../aggregates/run/erasure.ts';
import type { EventOf, RunEvent } from '../../aggregates/run/events.ts';
import { evolve } from '../../aggregates/run/evolve.ts';
import { type RunFacts, runFacts } from '../../aggregates/run/facts.ts';
import {
  hasEnded,
  initial,
  needsPerson,
  parentOf,
  ROOT,
  type Run,
  stepAt,
  waitOf,
} from '../../aggregates/run/state.ts';
import { type StoredEvent, upcast } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../ports.ts';
import { delegationGroups, groupRow } from './delegation-groups.ts';
import { putErasedRun } from './erased-run.ts';
import { hasMarker } from './erased-stream.ts';
import { evaluations, touchedEvaluationRows } from './evaluations.ts';
import { withoutCopies } from './passed-on.ts';
import { attemptRows, interruptRow, runRow } from './run-rows.ts';
import { interrupts, runSteps, runs } from './schema.ts';
import type { RowSink, StreamFold } from './stream-fold.ts';
import { applying } from './unappliable.ts';

const CACHE_BYTES = 32 * 1024 * 1024;
/** Thousands of runs may wait for other agents. Each counts as at least this, so that only the latest 256 are kept. */
const DORMANT_BYTES = CACHE_BYTES / 256;

/** `size` is that of the events behind the state. An erased run's state has no steps, so its marker gives `facts`. */
type Folded = { run: Run; size: number; facts?: RunFacts };

const NOTHING_FOLDED: Folded = { run: initial, size: 0 };

const foldOne = ({ run, size }: Folded, stored: StoredEvent): Folded =>
  applying(stored, () => {
    if (stored.version !== run.version + 1) throw new Error(`the log lacks event ${run.version + 1}.`);
    return { run: evolve(run, upcast<RunEvent>(stored)), size: size + stored.size };
  });

const foldMarker = (stored: StoredEvent): Folded =>
  applying(stored, () => {
    const marker = upcast<EventOf<'RunErased'>>(stored);
    const { steps = [], waits = [], evaluations = [] } = marker;
    return { run: evolve(initial, marker), size: stored.size, facts: { steps, waits, evaluations } };
  });

function putGroups(run: Run, touched: ReadonlySet<string>, put: RowSink): void {
  const groups = new Set<string>();
  for (const path of touched) {
    const { kind } = stepAt(run, path);
    if (kind === 'agent_group' || kind === 'delegation') groups.add(kind === 'delegation' ? parentOf(path) : path);
  }
  for (const path of groups) {
    const row = groupRow(run, stepAt(run, path));
    if (row) put(delegationGroups, row);
  }
}

function putTouchedRows(run: Run, events: readonly RunEvent[], put: RowSink): void {
  // The run's own graph can be asked to stop, and is no step.
  const paths = new Set(events.flatMap((event) => ('path' in event && event.path !== ROOT ? [event.path] : [])));
  for (const waitId of new Set(events.flatMap((event) => ('waitId' in event ? [event.waitId] : [])))) {
    const wait = waitOf(run, waitId);
    paths.add(wait.path);
    // What is approved is always shown whole.
    const input = wait.question ? withoutCopies(run, stepAt(run, wait.path)).input : wait.input;
    if (needsPerson(wait)) put(interrupts, interruptRow(run, { ...wait, input }));
  }
  for (const path of paths)
    for (const row of attemptRows(run, withoutCopies(run, stepAt(run, path)))) put(runSteps, row);
  putGroups(run, paths, put);
  for (const row of touchedEvaluationRows(run, events)) put(evaluations, row);
  put(runs, runRow(run));
}

export function runFold(log: EventLog): StreamFold {
  const unfinished = new LRUCache<string, Folded>({
    maxSize: CACHE_BYTES,
    // A run that outgrows the cache is kept alone, or it would be refolded for every batch.
    sizeCalculation: ({ run, size }) =>
      Math.min(Math.max(size, run.status === 'waiting_external' ? DORMANT_BYTES : 0), CACHE_BYTES),
  });

  /** Undefined if there is nothing to write: the marker has been applied already, or is still to come. */
  async function fold(events: Parameters<StreamFold>[0]): Promise<Folded | undefined> {
    const [first] = events;
    const { stream, version } = first;
    const marker = events.find(({ event }) => isMarker(event));
    if (marker) return foldMarker(marker);
    if (first.event.type === ('RunPurged' satisfies RunEvent['type'])) return undefined;
    const cached = unfinished.get(stream);
    const known = cached?.run.version === version - 1 ? cached : NOTHING_FOLDED;
    const unfolded: readonly StoredEvent[] =
      known.run.version === version - 1 ? events : [...(await log.read(stream, 0, version - 1)), ...events];
    const hasGap = unfolded.some((stored, index) => stored.version !== known.run.version + index + 1);
    return hasGap && (await hasMarker(log, first, isMarker)) ? undefined : unfolded.reduce(foldOne, known);
  }

  return async (events, put, remove) => {
    const [first] = events;
    const folded = await fold(events);
    if (!folded || folded.run.status === 'alias') return;
    const { run } = folded;
    if (run.erasedAt === undefined) applying(first, () => putTouchedRows(run, events.map(upcast<RunEvent>), put));
    else applying(first, () => putErasedRun(run, folded.facts ?? runFacts(run), put, remove));
    if (hasEnded(run)) unfinished.delete(first.stream);
    else unfinished.set(first.stream, folded);
  };
}
