import type { Position } from '../../../../aggregates/stored-event.ts';
import type { StoredRecord } from '../records.ts';
import { envelopeOf, type Names, toRecord } from './layout.ts';
import { logRequest, type RecordedEvent } from './messages.ts';
import type { Server } from './server.ts';
import { withoutTruncated } from './truncation.ts';

const later = (a: Position, b: Position): Position => (a > b ? a : b);

/** refold's part of `$all`. The server leaves out everyone else's events. */
export class Log {
  /** A stretch of `$all` that holds nothing of refold's, which the server need not search again. */
  #quiet: { after: Position; until: Position } | undefined;

  constructor(
    private readonly server: Server,
    private readonly names: Names,
    /** The format marker's position. Nothing of refold's comes before it. */
    private readonly start: Position,
  ) {}

  async read(after: Position | null, limit: number, maxSize: number): Promise<StoredRecord[]> {
    const page: StoredRecord[] = [];
    let room = maxSize;
    for (let from = after ?? this.start; page.length < limit; ) {
      const { events, isEnd } = await this.#search(from, limit - page.length, room);
      for (const event of await withoutTruncated(this.server, this.names, events)) {
        const record = this.#recordOf(event);
        room -= record.size;
        if (page.length === limit || (room < 0 && page.length > 0)) return page;
        page.push(record);
      }
      if (isEnd || room < 0) break;
      from = events.at(-1)?.position ?? from;
    }
    return page;
  }

  /** An erasure keeps a stream's last event, so the log's last is never a truncated one. */
  async head(): Promise<Position | null> {
    const last = await this.server.lastOfAll();
    if (!last || last.stream.startsWith(this.names.log)) return last?.position ?? null;
    const quiet = this.#quiet;
    const isStillQuiet =
      quiet && (quiet.until >= last.position || (await this.#search(quiet.until, 1, 0)).events.length === 0);
    const after = isStillQuiet ? quiet.after : ((await this.#searchBack())?.position ?? this.start);
    this.#quiet = { after, until: later(after, last.position) };
    return after === this.start ? null : after;
  }

  async last(): Promise<StoredRecord | undefined> {
    const event = await this.#searchBack();
    return event && this.#recordOf(event);
  }

  #recordOf(event: RecordedEvent): StoredRecord {
    return toRecord(decodeURIComponent(event.stream.slice(this.names.log.length)), event);
  }

  /** The marker ends the search of an empty store. */
  async #searchBack(): Promise<RecordedEvent | undefined> {
    const [event] = await this.server.search(logRequest('end', 1, [this.names.log, this.names.format]));
    return event?.stream.startsWith(this.names.log) ? event : undefined;
  }

  /** Stops with the event that overfills the room. */
  async #search(after: Position, count: number, room: number): Promise<{ events: RecordedEvent[]; isEnd: boolean }> {
    const from = this.#quiet && after >= this.#quiet.after ? later(after, this.#quiet.until) : after;
    let size = 0;
    // One more, because a read includes the event that it starts from.
    const events = await this.server.search(logRequest(from, count + 1, [this.names.log]), (event) => {
      if (event.position > from) size += envelopeOf(event).size;
      return size > room;
    });
    return { events: events.filter(({ position }) => position > from), isEnd: events.length <= count && size <= room };
  }
}
