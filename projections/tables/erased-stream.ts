import type { DomainEvent, StoredEvent } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../ports.ts';

/**
 * Whether a stream has a marker. A projector that lags can hold events whose predecessors have since been deleted. It
 * may pass over those, because the marker is still ahead of it and decides all of the stream's rows.
 */
export const hasMarker = async (
  log: EventLog,
  { stream, version }: StoredEvent,
  isMarker: (event: DomainEvent) => boolean,
): Promise<boolean> => (await log.read(stream, version)).some(({ event }) => isMarker(event));
