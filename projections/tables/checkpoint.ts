import { isDeepStrictEqual } from 'node:util';
import { digest } from '../../aggregates/digest.ts';
import type { StoredEvent } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../ports.ts';
import { id, integer, name, optional, type RowOf, type Table } from './columns.ts';
import type { ReadDatabase, Sql, StoredRow } from './database.ts';
import { ROWS_REVISION, TABLES } from './schema.ts';
import { recreateTable, upsertRows } from './statements.ts';

const checkpoints = {
  name: 'refold_checkpoint',
  comment: 'One row: the last event that the tables hold.',
  columns: {
    schema_version: id('The schema that the tables were made with.'),
    position: optional(name("The event's place in the log. Null while the tables hold none.")),
    event_id: name('Its id, which tells this log from any other. Empty while the tables hold none.'),
    stream: name('Its stream.'),
    version: integer('Its place in that stream.'),
  },
  key: ['schema_version'],
  indexes: [],
} satisfies Table;

export type Checkpoint = RowOf<typeof checkpoints>;
export type Writes = ReadonlyMap<Table, readonly StoredRow[]>;

const ALL_TABLES = [checkpoints, ...TABLES];
const SCHEMA_VERSION = digest([ROWS_REVISION, ALL_TABLES]);
const START: Checkpoint = { schema_version: SCHEMA_VERSION, position: null, event_id: '', stream: '', version: 0 };

export const checkpointAt = ({ position, id, stream, version }: StoredEvent): Checkpoint => ({
  schema_version: SCHEMA_VERSION,
  position,
  event_id: id,
  stream,
  version,
});

const readCheckpoint = async (sql: Sql): Promise<Checkpoint | undefined> =>
  (await sql.selectFrom(checkpoints.name).selectAll().executeTakeFirst()) as Checkpoint | undefined;

export async function standsAt(sql: Sql, checkpoint: Checkpoint): Promise<boolean> {
  const stored = await readCheckpoint(sql);
  return stored?.event_id === checkpoint.event_id && stored.schema_version === checkpoint.schema_version;
}

/** Undefined if there is none, or if a table that it speaks for is gone. */
export async function findCheckpoint(sql: Sql): Promise<Checkpoint | undefined> {
  const present = new Set((await sql.introspection.getTables()).map((table) => table.name));
  const stored = present.has(checkpoints.name) ? await readCheckpoint(sql) : undefined;
  const lacksTable = stored?.schema_version === SCHEMA_VERSION && TABLES.some((table) => !present.has(table.name));
  return lacksTable ? undefined : stored;
}

/** Whose the tables are, if this projector cannot go on from their checkpoint. */
export async function strangerBehind(log: EventLog, checkpoint: Checkpoint): Promise<string | undefined> {
  if (checkpoint.schema_version !== SCHEMA_VERSION) return 'another version of refold';
  if (checkpoint.position === null) return undefined;
  const [event] = await log.read(checkpoint.stream, checkpoint.version - 1, 1);
  return event?.id === checkpoint.event_id && event.position === checkpoint.position
    ? undefined
    : 'another event store';
}

/** Makes all the tables anew, unless another process has changed them since `found` was found. */
export const resetTables = ({ sql, dialect }: ReadDatabase, found: Checkpoint | undefined): Promise<void> =>
  sql.transaction().execute(async (transaction) => {
    if (!isDeepStrictEqual(await findCheckpoint(transaction), found)) return;
    for (const table of ALL_TABLES) await recreateTable(transaction, dialect, table);
    await transaction.insertInto(checkpoints.name).values(START).execute();
  });

/** Writes the rows and moves the checkpoint, or does neither and gives false because another process was first. */
export const commit = (database: ReadDatabase, from: Checkpoint, to: Checkpoint, writes: Writes): Promise<boolean> =>
  database.sql.transaction().execute(async (transaction) => {
    // First, so that it is also the lock that keeps other projectors out.
    const { numUpdatedRows } = await transaction
      .updateTable(checkpoints.name)
      .set(to)
      .where('schema_version', '=', from.schema_version)
      .where('event_id', '=', from.event_id)
      .executeTakeFirstOrThrow();
    if (numUpdatedRows === 0n) return false;
    for (const [table, rows] of writes) await upsertRows(transaction, database.dialect, table, rows);
    return true;
  });
