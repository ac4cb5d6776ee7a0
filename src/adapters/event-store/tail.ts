import type { NewEvent, Position, StoredEvent } from '../../../aggregates/stored-event.ts';
import { MAX_PAGE_SIZE } from './read.ts';
import { type NewRecord, positionAt, sizeOfAll } from './records.ts';

/** Short, because it cannot know what another process erases. */
const KEPT_MS = 300;

/**
 * The events that this process has just committed, with no gap between them. A subscriber that keeps up reads them here,
 * and so is spared fetching and parsing what the process has only just written.
 */
export class Tail {
  private events: StoredEvent[] = [];
  private first = 0;
  private last = 0;
  private size = 0;
  /** How many were there when the timer was set. */
  private aged = 0;
  private timer: NodeJS.Timeout | undefined;

  add(
    stream: string,
    after: number,
    events: readonly NewEvent[],
    records: readonly NewRecord[],
    position: number,
  ): void {
    this.last = position + events.length - 1;
    const added = sizeOfAll(records);
    if (position !== this.first + this.events.length || this.size + added > MAX_PAGE_SIZE) this.clear();
    if (added > MAX_PAGE_SIZE) return;
    this.first = position - this.events.length;
    this.size += added;
    for (const [index, { id, schemaVersion, correlationId, causationId, event }] of events.entries()) {
      this.events.push({
        id,
        schemaVersion,
        correlationId,
        causationId,
        event,
        stream,
        version: after + index + 1,
        position: positionAt(position + index),
        size: records[index]?.size ?? 0,
      });
    }
    this.timer ??= this.age();
  }

  /** Undefined unless it holds the very next event. */
  after(position: Position | null, limit: number): StoredEvent[] | undefined {
    const index = Number(position ?? 0) + 1 - this.first;
    return index >= 0 && index < this.events.length ? this.events.slice(index, index + limit) : undefined;
  }

  /** Whether none of the commits that it was told of lies after the position. */
  endsBy(position: Position | null): boolean {
    return Number(position ?? 0) >= this.last;
  }

  clear(): void {
    [this.events, this.size, this.aged] = [[], 0, 0];
  }

  private age(): NodeJS.Timeout {
    this.aged = this.events.length;
    return setTimeout(() => {
      for (const { size } of this.events.splice(0, this.aged)) this.size -= size;
      this.first += this.aged;
      this.timer = this.events.length > 0 ? this.age() : undefined;
    }, KEPT_MS).unref();
  }
}
