import { idInStream } from '../../aggregates/identifiers.ts';
import type { EventLog } from '../../projections/ports.ts';
import { badLine } from './format.ts';
import type { Staging } from './staging.ts';

const PAGE_EVENTS = 64;

type Log = Pick<EventLog, 'read' | 'head'>;

/** `erases` is the line of a marker that would delete events of the store, none of which the file still has. */
type Comparison = { stream: string; sharesEvents: boolean; erases?: number };

const otherHistory = (line: number, stream: string): Error =>
  badLine(line, `belongs to another history of ${stream} than the one in the store. Import into an empty store`);

/** Notes in the staging what the store already holds. Throws if the two disagree about any stream. */
export async function compareWithStore(staging: Staging, log: Log): Promise<void> {
  if ((await log.head()) === null) return;
  let isSameLog = false;
  let erasing: Comparison | undefined;
  for (const streams of staging.streams()) {
    for (const compared of await Promise.all(streams.map((stream) => compareStream(staging, log, stream)))) {
      isSameLog ||= compared.sharesEvents;
      if (compared.erases) erasing ??= compared;
    }
  }
  // Erased events cannot be compared. Only a later copy of this same log is trusted to delete them here too.
  if (erasing?.erases && !isSameLog) throw otherHistory(erasing.erases, erasing.stream);
}

async function compareStream(staging: Staging, log: Log, stream: string): Promise<Comparison> {
  // A definition's stream is named for its checksum, so any store that has it has the same one.
  const mayDiffer = idInStream('definition', stream) !== undefined;
  let sharesEvents = false;
  let first = 0;
  let held = 0;
  for (let isMore = true; isMore; ) {
    const page = await log.read(stream, held, PAGE_EVENTS);
    for (const { version, id } of page) {
      const staged = staging.eventFrom(stream, version);
      if (staged?.version === version && staged.id === id) sharesEvents = true;
      else if (staged?.version === version && !mayDiffer) throw otherHistory(staged.line, stream);
      first ||= version;
      held = version;
    }
    isMore = page.length > 0 && held < staging.lastVersion(stream);
  }
  if (held === 0) return { stream, sharesEvents };
  staging.setHeld(stream, first, held);
  return { stream, sharesEvents, erases: sharesEvents ? undefined : staging.eventFrom(stream, held + 1)?.line };
}
