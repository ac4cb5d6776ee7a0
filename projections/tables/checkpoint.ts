import { digest } from '../../aggregates/digest.ts';
import { idInStream } from '../../aggregates/identifiers.ts';
import type { StoredEvent } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../ports.ts';
import { ALL_TABLES } from './all-tables.ts';
import { id, integer, name, optional, type RowOf, type Table, text } from './columns.ts';
import type { ReadDatabase, Sql } from './database.ts';
import { ROWS_REVISION } from './schema.ts';
import { applyWrites, runAll, type Writes } from './writes.ts';

export const checkpoints = {
  name: 'refold_checkpoint',
  comment: 'One row: the last event that the tables hold.',
  columns: {
    schema_version: id('The schema that the tables were made with.'),
    position: optional(name("The event's place in the log. Null while the tables hold none.")),
    event_id: text('Its id, which tells this log from any other. Empty while the tables hold none.'),
    stream: text('Its stream.'),
    version: integer('Its place in that stream.'),
    witness_id: text('The latest definition event so far. It is never erased, so it tells the log if the other was.'),
    witness_position: text("The witness's place in the log."),
    witness_stream: text("The witness's stream. Empty while there is none."),
  },
  key: ['schema_version'],
  indexes: [],
} satisfies Table;

export type Checkpoint = RowOf<typeof checkpoints>;

export const SCHEMA_VERSION = digest([ROWS_REVISION, checkpoints, ALL_TABLES]);

export const START: Checkpoint = {
  schema_version: SCHEMA_VERSION,
  position: null,
  event_id: '',
  stream: '',
  version: 0,
  witness_id: '',
  witness_position: '',
  witness_stream: '',
};

const isWitness = ({ stream, version }: StoredEvent): boolean =>
  version === 1 && idInStream('definition', stream) !== undefined;

export function checkpointAfter(from: Checkpoint, events: readonly StoredEvent[]): Checkpoint {
  const [last, witness] = [events.at(-1), events.findLast(isWitness)];
  return {
    ...from,
    ...(last && { position: last.position, event_id: last.id, stream: last.stream, version: last.version }),
    ...(witness && { witness_id: witness.id, witness_position: witness.position, witness_stream: witness.stream }),
  };
}

export async function readCheckpoint(sql: Sql): Promise<Checkpoint | undefined> {
  const row = await sql.selectFrom(checkpoints.name).selectAll().executeTakeFirst();
  return row && ({ ...row, version: Number(row.version) } as Checkpoint);
}

export const isSame = (one: Checkpoint | undefined, other: Checkpoint | undefined): boolean =>
  one?.event_id === other?.event_id &&
  one?.position === other?.position &&
  one?.schema_version === other?.schema_version;

/** Whose tables may be, if a projector cannot go on from their checkpoint. */
export type Stranger = 'another event store' | 'another version of refold' | 'a log that may be another';

async function strangeLog(log: EventLog, checkpoint: Checkpoint): Promise<Stranger | undefined> {
  if (!checkpoint.position) return undefined;
  const [event] = await log.read(checkpoint.stream, checkpoint.version - 1, 1);
  if (event?.id === checkpoint.event_id && event.position === checkpoint.position) return undefined;
  if (!event || event.version === checkpoint.version || event.position <= checkpoint.position)
    return 'another event store';
  // The event was erased, and its stream now begins later.
  if (!checkpoint.witness_stream) return 'a log that may be another';
  const [witness] = await log.read(checkpoint.witness_stream, 0, 1);
  const isWitnessed = witness?.id === checkpoint.witness_id && witness.position === checkpoint.witness_position;
  return isWitnessed ? undefined : 'another event store';
}

/** A doubt about the log is settled by whether the tables `wereOurs` a moment ago. */
export async function strangerBehind(
  log: EventLog,
  checkpoint: Checkpoint,
  wereOurs = false,
): Promise<Stranger | undefined> {
  const stranger = await strangeLog(log, checkpoint);
  if (stranger === 'another event store') return stranger;
  if (checkpoint.schema_version !== SCHEMA_VERSION) return 'another version of refold';
  return wereOurs ? undefined : stranger;
}

/** Writes the rows and moves the checkpoint, or does neither and gives false because another process was first. */
export async function commit(
  database: ReadDatabase,
  from: Checkpoint,
  to: Checkpoint,
  writes: Writes,
): Promise<boolean> {
  const { sql, dialect } = database;
  const committed = await sql.transaction().execute(async (transaction) => {
    // First, so that it is also the lock that keeps other projectors out.
    const { numUpdatedRows } = await transaction
      .updateTable(checkpoints.name)
      .set(to)
      .where('schema_version', '=', from.schema_version)
      .where('event_id', '=', from.event_id)
      .executeTakeFirstOrThrow();
    if (numUpdatedRows === 0n) return false;
    await applyWrites(transaction, dialect, writes);
    return true;
  });
  if (committed && writes.removals.size > 0 && dialect.scrub) await runAll(sql, [dialect.scrub]);
  return committed;
}
