import type { StoredEvent } from '../../aggregates/stored-event.ts';
import type { RowOf, Table } from './columns.ts';

export type RowSink = <Of extends Table>(table: Of, row: RowOf<Of>) => void;

/** Deletes the rows that have all these values. A batch's removals are applied before its puts. */
export type RowRemover = <Of extends Table>(table: Of, match: Partial<RowOf<Of>>) => void;

/** Puts each row that these consecutive events of one stream have changed, once and whole. */
export type StreamFold = (
  events: readonly [StoredEvent, ...StoredEvent[]],
  put: RowSink,
  remove: RowRemover,
) => Promise<void>;
