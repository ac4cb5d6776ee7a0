import type { Position, StoredEvent } from '../aggregates/stored-event.ts';

/** Where a stream's event stands and what kind it is, without what it says. */
export type Tip = Pick<StoredEvent, 'position' | 'stream' | 'version' | 'id'> & { type: string; atMs: number };

export interface EventLog {
  /** The stream's events after `afterVersion`, in order. */
  read(stream: string, afterVersion: number, limit?: number): Promise<StoredEvent[]>;
  /**
   * The next page of the whole log, in order; null is its start. A page is bounded in count and in size, and empty only
   * at the end. No event ever appears later at a position that a reader has passed.
   */
  readAll(after: Position | null, limit: number): Promise<StoredEvent[]>;
  /** Each stream's last event among the next `limit` at most, in order. It is empty only at the end. */
  readTips(after: Position | null, limit: number): Promise<Tip[]>;
  /** Those of the streams that have events. */
  existing(streams: readonly string[]): Promise<string[]>;
  /** The position of the last event that `readAll` would give, or null for an empty log. */
  head(): Promise<Position | null>;
  /** The event at the head, with its content, or undefined for an empty log. */
  last(): Promise<StoredEvent | undefined>;
  /**
   * Every event after the position, once and in order, in pages, from whichever process wrote it. It reads only as fast
   * as it is consumed, and ends when the signal aborts.
   */
  subscribe(after: Position | null, signal: AbortSignal, pageEvents?: number): AsyncIterable<StoredEvent[]>;
}

/** Tells that a stream has reached a version. It may repeat itself. Gives a function that stops watching. */
export interface StreamWatcher {
  watch(stream: string, listener: (version: number) => void): () => void;
}

/** A piece of a step's output while it is being made. */
export type LiveDelta =
  | { kind: 'text' | 'reasoning'; text: string }
  | { kind: 'call'; callId: string; name: string }
  | { kind: 'arguments'; callId: string; text: string }
  | { kind: 'progress'; text: string };

export type LiveChunk = LiveDelta & { path: string; attempt: number };

/** Carries output that is not an event. Losing it loses nothing: the finished step is in the log. */
export interface LiveBus {
  /** Begins an attempt at a step. Gives a function that forgets what it published, once its outcome is recorded. */
  open(runId: string, path: string, attempt: number): () => void;
  /** A chunk of an attempt that is not open is dropped. */
  publish(runId: string, chunk: LiveChunk): void;
  /**
   * Calls back with what the unfinished steps have published so far, and then with each new chunk. An attempt's output
   * may stop short, but never has a hole or a repeat.
   */
  subscribe(runId: string, listener: (chunk: LiveChunk) => void): () => void;
}

/** The part of pino that refold uses. Fields hold ids and causes, never content or secrets. */
export type Logger = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void>;
