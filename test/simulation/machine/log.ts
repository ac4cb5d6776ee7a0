import type { Position } from '../../../aggregates/stored-event.ts';
import { decode } from '../../../src/adapters/event-store/encoding.ts';
import {
  type AppendOutcome,
  type RecordAppend,
  type StoredRecord,
  versionToFollow,
} from '../../../src/adapters/event-store/records.ts';
import type { World } from '../world.ts';
import type { Process } from './scheduler.ts';

const POSITION_DIGITS = 8;

/** The event store's server: what it holds is durable. */
export class Log {
  records: StoredRecord[] = [];
  readonly watchers = new Map<Process, Set<() => void>>();
  /** When each stream was last read. */
  readonly readAtMs = new Map<string, number>();
  lastCommitMs = 0;
  private appended = 0;

  constructor(private readonly world: World) {}

  commit(append: RecordAppend, by: Process): AppendOutcome {
    const { stream } = append;
    let version = this.records.findLast((record) => record.stream === stream)?.version ?? 0;
    if (versionToFollow(append, version) === 'conflict') return 'conflict';
    const events = append.records.map((record) => {
      const position = String(++this.appended).padStart(POSITION_DIGITS, '0');
      const stored = { ...record, stream, version: ++version, position };
      this.records.push(stored);
      return decode(stored).event;
    });
    this.lastCommitMs = this.world.scheduler.nowMs;
    this.world.history.add(stream, events, by);
    this.wakeAll();
    return version;
  }

  read(stream: string, afterVersion: number, limit = Number.POSITIVE_INFINITY): StoredRecord[] {
    this.readAtMs.set(stream, this.world.scheduler.nowMs);
    return this.records.filter((record) => record.version > afterVersion && record.stream === stream).slice(0, limit);
  }

  page(after: Position | null, limit: number): StoredRecord[] {
    const start = this.records.findLastIndex(({ position }) => position <= (after ?? '')) + 1;
    return this.records.slice(start, start + limit);
  }

  eraseBefore(stream: string, version: number): void {
    this.records = this.records.filter((record) => record.stream !== stream || record.version >= version);
  }

  wakeAll(): void {
    const { world } = this;
    for (const [process, listeners] of this.watchers) {
      if (!process.isAlive || world.strikes('lost wake-up')) continue;
      const wakeWithin = (mostMs: number): unknown =>
        world.scheduler.after(world.dice.between(0.2, mostMs), process, () => {
          for (const listener of [...listeners]) listener();
        });
      wakeWithin(world.strikes('late wake-up', 5000) ? 5000 : 10);
      if (world.strikes('repeated wake-up')) wakeWithin(5000);
    }
  }
}
