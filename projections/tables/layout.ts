import { randomBytes } from 'node:crypto';
import { digest } from '../../aggregates/digest.ts';
import { ALL_TABLES } from './all-tables.ts';
import { type Checkpoint, checkpoints, isSame, readCheckpoint, SCHEMA_VERSION, START } from './checkpoint.ts';
import type { Table } from './columns.ts';
import type { Dialect, Index, Session, Sql } from './database.ts';
import { TablesFault } from './fault.ts';
import { VIEWS } from './views/index.ts';
import { runAll } from './writes.ts';

// Makes, swaps and drops tables and views. It drops only what has both one of refold's names and refold's mark.

export const MARK = 'made_by_refold';
/** Before the names of the tables that a rebuild is filling, and of those that it has just replaced. */
export const NEXT = 'refold_next_';
const OLD = 'refold_old_';

/** The checkpoint is first, as it is in every transaction, so that locks are taken in one order. */
const TABLES = [checkpoints, ...ALL_TABLES];
const TABLE_NAMES = TABLES.map(({ name }) => name);
const VIEW_NAMES = VIEWS.map(({ name }) => name);
const LIVE_NAMES = [...TABLE_NAMES, ...VIEW_NAMES];
const SPARE_NAMES = [NEXT, OLD].flatMap((prefix) => TABLE_NAMES.map((name) => prefix + name));

type Connected = Pick<Session, 'sql' | 'dialect'>;
/** The label of each of refold's tables and views that exists, by name. */
type Present = ReadonlyMap<string, string>;

/** `checkpoint` is undefined if there is none, or if a table that it speaks for is gone. */
export type Survey = { checkpoint?: Checkpoint; views: 'current' | 'outdated' | 'missing'; hasSpares: boolean };

/** Throws if someone else's table has one of the names. */
export async function findOwn({ sql, dialect }: Connected): Promise<Present> {
  const found = await dialect.findObjects(sql, [...LIVE_NAMES, ...SPARE_NAMES]);
  const foreign = found.filter(({ label }) => !label.includes(MARK)).map(({ name }) => name);
  if (foreign.length === 0) return new Map(found.map(({ name, label }) => [name, label]));
  throw new TablesFault(
    'mistake',
    `The database already has tables that refold did not make (${foreign.sort().join(', ')}), ` +
      'and they are untouched. Point READ_MODEL_URL at a database of its own.',
  );
}

type CompiledViews = { mark: string; statements: string[] };
const compiledViews = new Map<Dialect, CompiledViews>();

/** The mark is the name of a subquery, because a view has no comment on MySQL. It changes with the views. */
function compileViews({ sql, dialect }: Connected): CompiledViews {
  const known = compiledViews.get(dialect);
  if (known) return known;
  const compiled = VIEWS.map((view) => ({ ...view, select: view.select(dialect).compile(sql).sql }));
  const mark = `${MARK}_${digest([SCHEMA_VERSION, compiled]).slice(-8)}`;
  const statements = compiled.flatMap(({ select, ...view }) =>
    dialect.createView({ ...view, comment: `${view.comment} (${mark})` }, `select * from (${select}) as ${mark}`),
  );
  compiledViews.set(dialect, { mark, statements });
  return { mark, statements };
}

export async function survey(connected: Connected): Promise<Survey> {
  const present = await findOwn(connected);
  const stored = present.has(checkpoints.name) ? await readCheckpoint(connected.sql) : undefined;
  const lacksTable = stored?.schema_version === SCHEMA_VERSION && TABLE_NAMES.some((name) => !present.has(name));
  const { mark } = compileViews(connected);
  const labels = VIEW_NAMES.map((name) => present.get(name));
  const age = labels.every((label) => label?.includes(mark)) ? 'current' : 'outdated';
  return {
    checkpoint: lacksTable ? undefined : stored,
    views: labels.includes(undefined) ? 'missing' : age,
    hasSpares: SPARE_NAMES.some((name) => present.has(name)),
  };
}

const drops = (dialect: Dialect, kind: 'table' | 'view', names: readonly string[], present: Present): string[] =>
  names.filter((name) => present.has(name)).map((name) => `drop ${kind} ${dialect.quote(name)}`);

/** MySQL's views find their tables by name, and are replaced in place so that they are never missing. */
const dropViews = (dialect: Dialect, present: Present): string[] =>
  dialect.name === 'mysql' ? [] : drops(dialect, 'view', VIEW_NAMES.toReversed(), present);

/** Numbered, because the columns' names together pass what PostgreSQL and MySQL allow. */
export const indexesOf = ({ name, indexes }: Table): Index[] =>
  indexes.map((columns, at) => ({ name: `${name}_index_${at + 1}`, columns }));

/** Outside MySQL an index's name belongs to the whole database, in which two sets of tables stand side by side. */
function createIndexes(dialect: Dialect, table: Table, prefix: string, wanted: (index: Index) => boolean): string[] {
  const suffix = dialect.name === 'mysql' ? '' : `_${randomBytes(4).toString('hex')}`;
  const indexes = indexesOf(table)
    .filter(wanted)
    .map(({ name, columns }) => ({ name: name + suffix, columns }));
  return indexes.length === 0 ? [] : dialect.createIndexes(prefix + table.name, indexes);
}

const createTables = (dialect: Dialect, prefix: string, wanted: (index: Index) => boolean): string[] =>
  TABLES.flatMap((table) => [
    ...dialect.createTable({ ...table, name: prefix + table.name, comment: `${table.comment} (${MARK})` }),
    ...createIndexes(dialect, table, prefix, wanted),
  ]);

/** Only one session at a time changes the live tables. Where DDL is transactional, it changes all or nothing. */
async function changeLive(session: Session, change: (sql: Sql, present: Present) => Promise<void>): Promise<void> {
  const { dialect } = session;
  if (!(await session.lock('schema'))) throw new TablesFault('contention', 'Another process is making the tables.');
  await session.sql.transaction().execute(async (sql) => {
    const grants = (await dialect.grantsOn?.(sql, LIVE_NAMES)) ?? [];
    await change(sql, await findOwn({ sql, dialect }));
    await runAll(sql, grants);
  });
}

/** Makes all the tables anew, unless another process has changed them since `found` was found. */
export const resetTables = (session: Session, found: Checkpoint | undefined): Promise<void> =>
  changeLive(session, async (sql, present) => {
    const { dialect } = session;
    if (!isSame((await survey({ sql, dialect })).checkpoint, found)) return;
    await runAll(sql, [
      ...dropViews(dialect, present),
      ...drops(dialect, 'table', TABLE_NAMES, present),
      ...createTables(dialect, '', () => true),
      ...compileViews(session).statements,
    ]);
    // Last, so that tables which a kill left half made are made again.
    await sql.insertInto(checkpoints.name).values(START).execute();
  });

export const resetViews = (session: Session): Promise<void> =>
  changeLive(session, (sql, present) =>
    runAll(sql, [...dropViews(session.dialect, present), ...compileViews(session).statements]),
  );

// The rest needs the rebuild lock.

export async function dropSpares(session: Session): Promise<void> {
  const { sql, dialect } = session;
  await runAll(sql, drops(dialect, 'table', SPARE_NAMES, await findOwn(session)));
  if (dialect.scrub) await runAll(sql, [dialect.scrub]);
}

/** Erasure finds rows by their run while the tables fill. Other indexes are cheaper to build afterwards. */
const servesErasure = ({ columns }: Index): boolean => columns[0] === 'run_id';

const inTransaction = ({ sql }: Session, statements: readonly string[]): Promise<void> =>
  sql.transaction().execute((transaction) => runAll(transaction, statements));

export const createNext = (session: Session): Promise<void> =>
  inTransaction(session, createTables(session.dialect, NEXT, servesErasure));

export const indexNext = (session: Session, table: Table): Promise<void> =>
  inTransaction(session, [
    ...createIndexes(session.dialect, table, NEXT, (index) => !servesErasure(index)),
    ...(session.dialect.analyze ? [session.dialect.analyze(NEXT + table.name)] : []),
  ]);

/** Puts the next tables in the place of the live ones, if that has not happened yet, and points the views at them. */
export const swapInNext = (session: Session, checkpoint: Checkpoint): Promise<void> =>
  changeLive(session, async (sql, present) => {
    const { dialect } = session;
    const views = compileViews(session).statements;
    if (!present.has(NEXT + checkpoints.name)) return runAll(sql, views);
    await sql.deleteFrom(NEXT + checkpoints.name).execute();
    await sql
      .insertInto(NEXT + checkpoints.name)
      .values(checkpoint)
      .execute();
    const live = TABLE_NAMES.filter((name) => present.has(name));
    const moves = TABLE_NAMES.map((name) => [NEXT + name, name] as const);
    const swap =
      dialect.name === 'mysql'
        ? dialect.rename([...live.map((name) => [name, OLD + name] as const), ...moves])
        : [...dropViews(dialect, present), ...drops(dialect, 'table', live, present), ...dialect.rename(moves)];
    await runAll(sql, [...swap, ...views]);
  });
