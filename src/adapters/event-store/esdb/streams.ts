import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { type AppendOutcome, type RecordAppend, versionToFollow } from '../records.ts';
import { envelopeOf, type Names, toEvent } from './layout.ts';
import { NO_STREAM, type RecordedEvent } from './messages.ts';
import { Silence, unavailable } from './outage.ts';
import type { Server } from './server.ts';

/** An event's two numbers. A restored stream skips versions and the server skips no revision, so they drift apart. */
type Place = { version: number; revision: number };

const EMPTY: Place = { version: 0, revision: NO_STREAM };
const REMEMBERED_STREAMS = 10_000;
const [MAX_STALLS, STALL_MS] = [100, 20];

const placeOf = (event: RecordedEvent): Place => ({ version: envelopeOf(event).version, revision: event.revision });

/** Appends to streams, and reads them, by refold's versions. */
export class Streams {
  /** The latest place seen in each stream. It may be behind, but is never wrong, and saves a read before each call. */
  readonly #seen = new LRUCache<string, Place>({ max: REMEMBERED_STREAMS });
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(
    private readonly server: Server,
    private readonly names: Names,
  ) {}

  append(append: RecordAppend): Promise<AppendOutcome> {
    if (append.expectedVersion !== 'any') return this.#append(append);
    // These take turns, so that they keep their order and do not race each other for a revision.
    const { stream } = append;
    const outcome = Promise.resolve(this.#queues.get(stream)).then(() => this.#append(append));
    this.#queues.set(stream, outcome);
    return outcome.finally(() => {
      if (this.#queues.get(stream) === outcome) this.#queues.delete(stream);
    });
  }

  async read(stream: string, afterVersion: number, limit = Infinity): Promise<RecordedEvent[]> {
    const seen = this.#seen.get(stream) ?? EMPTY;
    const known = seen.version >= afterVersion ? seen : await this.#end(stream);
    if (known.version < afterVersion) return [];
    const found: RecordedEvent[] = [];
    // Exact unless versions were skipped in between, and then too early.
    let from = Math.max(0, known.revision + 1 - (known.version - afterVersion));
    while (found.length < limit) {
      const count = limit - found.length;
      const events = await this.server.read(this.names.of(stream), from, count);
      for (const event of events) if (envelopeOf(event).version > afterVersion) found.push(event);
      const last = events.at(-1);
      if (last) from = this.#see(stream, placeOf(last)).revision + 1;
      if (events.length < count) break;
    }
    return found;
  }

  async #append(append: RecordAppend): Promise<AppendOutcome> {
    const { stream, records } = append;
    const guess = this.#seen.get(stream) ?? EMPTY;
    // A guess is safe only where the server checks it.
    let end =
      records.length > 0 && versionToFollow(append, guess.version) !== 'conflict' ? guess : await this.#end(stream);
    for (let stalls = 0; stalls < MAX_STALLS; ) {
      const after = versionToFollow(append, end.version);
      if (after === 'conflict' || records.length === 0) return after;
      const name = this.names.of(stream);
      const events = records.map((record, index) => toEvent(name, after + 1 + index, record));
      if (await this.server.append(name, end.revision, events)) {
        return this.#see(stream, { version: after + records.length, revision: end.revision + records.length }).version;
      }
      if (append.expectedVersion !== 'any' && append.startsAt === undefined) return 'conflict';
      const tried = end;
      end = await this.#end(stream);
      // The winner's events cannot be read until the cluster has replicated them.
      if (end.revision === tried.revision) stalls = await setTimeout(STALL_MS, stalls + 1);
    }
    throw unavailable(new Silence());
  }

  async #end(stream: string): Promise<Place> {
    const last = await this.server.last(this.names.of(stream));
    return last ? this.#see(stream, placeOf(last)) : EMPTY;
  }

  #see(stream: string, place: Place): Place {
    if (place.version > (this.#seen.get(stream) ?? EMPTY).version) this.#seen.set(stream, place);
    return place;
  }
}
