import type { MissingEvent } from './staging.ts';

const FULL_EVENTS = 256;
const FULL_LENGTH = 256 * 1024;
/** Cuts even one command's events, before their ids alone exceed what an append may hold. */
const MAX_EVENTS = 1024;

/** `length` is that of the events' lines. */
export type Append = { first: MissingEvent; events: MissingEvent[]; length: number };

/**
 * The log does not say where its appends ended, but each was a row of neighbours in one stream. So such rows are kept
 * together, and a long one is cut only between commands, whose events share a cause.
 */
export function* appendsOf(missing: Iterable<{ exported: MissingEvent; length: number }>): Generator<Append> {
  let append: Append | undefined;
  for (const { exported, length } of missing) {
    if (append && !takes(append, exported)) {
      yield append;
      append = undefined;
    }
    append ??= { first: exported, events: [], length: 0 };
    append.events.push(exported);
    append.length += length;
  }
  if (append) yield append;
}

function takes({ first, events, length }: Append, next: MissingEvent): boolean {
  if (next.stream !== first.stream || next.version !== first.version + events.length) return false;
  if (events.length < FULL_EVENTS && length < FULL_LENGTH) return true;
  return events.length < MAX_EVENTS && next.causationId === events.at(-1)?.causationId;
}
