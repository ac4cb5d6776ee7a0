import type { Position } from '../../../../aggregates/stored-event.ts';
import type { Names } from './layout.ts';
import { hasPosition, jsonEvent, NO_STREAM, type RecordedEvent } from './messages.ts';
import type { Server } from './server.ts';

const FORMAT = 1;

/** Creates the store if there is none, and throws for one that this refold must not write to. Gives where it starts. */
export async function claimStore(server: Server, names: Names): Promise<Position> {
  // First, so that a user who may not read $all learns it now, and leaves nothing behind.
  await server.lastOfAll();
  const marker = (await server.last(names.format)) ?? (await create(server, names));
  const format = marker && formatOf(marker);
  if (!marker || format === undefined) {
    throw new Error(`its stream ${names.format} is not refold's. Choose another streamPrefix.`);
  }
  if (format > FORMAT) {
    throw new Error(`it has format ${format}, and this refold reads up to ${FORMAT}. Upgrade refold.`);
  }
  if (!hasPosition(marker)) throw new Error('the server is too old. Upgrade it to 22.10 or later.');
  return marker.position;
}

async function create(server: Server, names: Names): Promise<RecordedEvent | undefined> {
  // One id for every process, so that the server takes a rival's marker for a repeat, and answers once it can be read.
  const id = '72666c64-0000-8000-8000-000000000001';
  await server.append(names.format, NO_STREAM, [{ ...jsonEvent('refold.Format', { refoldFormat: FORMAT }), id }]);
  return server.last(names.format);
}

function formatOf(marker: RecordedEvent): number | undefined {
  try {
    const { refoldFormat } = JSON.parse(marker.data.toString());
    return Number.isInteger(refoldFormat) ? refoldFormat : undefined;
  } catch {
    return undefined;
  }
}
