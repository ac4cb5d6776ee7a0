import { idInStream } from '../../aggregates/identifiers.ts';
import type { Store } from '../adapters/event-store/index.ts';
import { MAX_APPEND_BYTES } from '../adapters/event-store/records.ts';
import { SetupError } from '../setup-error.ts';
import { type Append, appendsOf } from './appends.ts';
import type { Staging } from './staging.ts';

const WAVE_APPENDS = 512;
const WAVE_LENGTH = 2 * 1024 * 1024;
/** More than a store adds to an event. */
const RECORD_OVERHEAD = 512;

type Target = Pick<Store, 'append' | 'restore' | 'eraseBefore'>;

/** Writes what the store lacks, in waves that share commits, and then deletes what the file says was erased. */
export async function restoreMissing(
  staging: Staging,
  store: Target,
  onProgress: (events: number) => void,
): Promise<void> {
  let count = 0;
  for (const wave of wavesOf(appendsOf(staging.missing()))) {
    await writeWave(store, wave);
    count += wave.reduce((sum, { events }) => sum + events.length, 0);
    onProgress(count);
  }
  for (const { stream, marker } of staging.erasures()) await store.eraseBefore(stream, marker);
}

/** Whether it could overtake its neighbours or be overtaken, where that matters. */
function goesAlone({ first, events, length }: Append): boolean {
  // A large append writes its chunks first. A character takes three bytes at most.
  const mayHaveChunks = 3 * length + events.length * RECORD_OVERHEAD > MAX_APPEND_BYTES;
  const skipsAhead = first.follows > 0 && first.version > first.follows + 1;
  return mayHaveChunks || skipsAhead || idInStream('definition', first.stream) !== undefined;
}

function* wavesOf(appends: Iterable<Append>): Generator<Append[]> {
  let wave: Append[] = [];
  let length = 0;
  for (const append of appends) {
    const isAlone = goesAlone(append);
    if (wave.length > 0 && (isAlone || wave.length === WAVE_APPENDS || length > WAVE_LENGTH)) {
      yield wave;
      [wave, length] = [[], 0];
    }
    if (isAlone) yield [append];
    else {
      wave.push(append);
      length += append.length;
    }
  }
  if (wave.length > 0) yield wave;
}

/** A store may take appends to one stream in any order. Those that came too early conflict, and are sent again. */
async function writeWave(store: Target, wave: readonly Append[]): Promise<void> {
  for (let pending = wave; pending[0]; ) {
    const written = await Promise.all(pending.map((append) => write(store, append)));
    if (!written[0]) {
      throw new SetupError(
        `Something else wrote to ${pending[0].first.stream} during the import. Stop it, and import into an empty store.`,
      );
    }
    pending = pending.filter((_, index) => !written[index]);
  }
}

async function write(store: Target, { first, events }: Append): Promise<boolean> {
  const { stream, version, follows } = first;
  if (version === follows + 1) return (await store.append(stream, follows, events)).ok;
  return (await store.restore(stream, version, events)).ok;
}
