import type { Position, StoredEvent } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../../projections/ports.ts';
import { closingLine, eventLine, HEADER_LINE } from './format.ts';

const PAGE_EVENTS = 1000;

type Log = Pick<EventLog, 'read' | 'readAll' | 'head'>;

/**
 * The export's text, a page at a time. It is the log up to a head, which is always the end of an append, so it holds
 * what a crash at that moment would have left. `onProgress` gets the count of events so far.
 */
export async function* exportLog(log: Log, onProgress: (events: number) => void): AsyncGenerator<string> {
  let count = 0;
  let written: Position | null = null;
  let cut = await log.head();
  yield HEADER_LINE;
  while (cut !== null) {
    for await (const page of pagesBetween(log, written, cut)) {
      yield page.map(eventLine).join('');
      count += page.length;
      onProgress(count);
    }
    written = cut;
    cut = await cutPastErasures(log, written);
  }
  yield closingLine(count);
}

async function* pagesBetween(log: Log, after: Position | null, last: Position): AsyncGenerator<StoredEvent[]> {
  for (let position = after; position === null || position < last; ) {
    const page = await log.readAll(position, PAGE_EVENTS);
    const end = page.at(-1);
    if (!end) return;
    yield page.filter((stored) => stored.position <= last);
    position = end.position;
  }
}

/**
 * An erasure during the export may have deleted the end of a run whose start is already written. Restored, that run
 * would do its work again. So the cut moves on, until no stream begins at a marker that lies beyond it.
 */
async function cutPastErasures(log: Log, cut: Position): Promise<Position | null> {
  const head = (await log.head()) ?? cut;
  for await (const page of pagesBetween(log, cut, head)) {
    for (const stream of new Set(page.map((stored) => stored.stream))) {
      const [first] = await log.read(stream, 0, 1);
      if (first && first.version > 1 && first.position > cut) return log.head();
    }
  }
  return null;
}
