import { streamName } from '../aggregates/identifiers.ts';
import type { RunEvent } from '../aggregates/run/events.ts';
import { evolve } from '../aggregates/run/evolve.ts';
import { initial, type Run } from '../aggregates/run/state.ts';
import { upcast } from '../aggregates/stored-event.ts';
import { memoized } from './memoized.ts';
import type { EventLog } from './ports.ts';

const EVENTS_PER_READ = 256;
const EVENTS_PER_LANDMARK = 1024;

/** Earlier states of a run, so that going to and fro in a long one does not fold it from its start each time. */
const landmarks = new WeakMap<Run, Run[]>();

/** Each state of the run after `from`, up to the run's own. They stop short if the run is being erased. */
export async function* statesOf(log: EventLog, run: Run, from: Run = initial): AsyncGenerator<Run> {
  for (let state = from; state.version < run.version; ) {
    const wanted = Math.min(EVENTS_PER_READ, run.version - state.version);
    const events = await log.read(streamName('run', run.id), state.version, wanted);
    if (events.length === 0) return;
    for (const stored of events) {
      if (stored.version !== state.version + 1) return;
      state = evolve(state, upcast<RunEvent>(stored));
      yield state;
    }
  }
}

/** The run as it stood after its event of that version. Undefined if it has been erased meanwhile. */
export async function runAt(log: EventLog, run: Run, version: number): Promise<Run | undefined> {
  if (version === run.version) return run;
  const known = memoized(landmarks, run, () => [initial]);
  const nearest = known.findLast((state) => state.version < version);
  for await (const state of statesOf(log, run, nearest)) {
    if (state.version % EVENTS_PER_LANDMARK === 0) known[state.version / EVENTS_PER_LANDMARK] = state;
    if (state.version === version) return state;
  }
  return undefined;
}
