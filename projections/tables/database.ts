import type { Kysely, RawBuilder } from 'kysely';
import type { ColumnType, Table } from './columns.ts';

/** A row as the driver takes and gives it. */
export type StoredRow = Record<string, unknown>;

/** Loose, because tables are named at run time. Rows get their types from the schema, on the way in and out. */
export type Sql = Kysely<Record<string, StoredRow>>;

export type TypeMapping = {
  sqlType: string;
  /** Neither sees null. JSON reaches `toDriver` as its text, and a time as ISO 8601. */
  toDriver?: (value: unknown) => unknown;
  fromDriver?: (value: unknown) => unknown;
};

/** What holds a name in the database. `label` is text in which refold finds its mark, if it made the thing. */
export type SchemaObject = { name: string; label: string };

export type Index = { name: string; columns: readonly string[] };
export type Commented = { name: string; comment: string; columns: Record<string, string> };

/** All that differs between databases. Names come from the schema, and comments are the only literals. */
export type Dialect = {
  name: 'sqlite' | 'postgres' | 'mysql';
  types: Record<ColumnType, TypeMapping>;
  quote(identifier: string): string;
  /** Counted from 1. */
  placeholder(count: number): string;
  /** Ends an insert, and makes it overwrite these columns of the rows that have the same key. */
  overwrite(key: readonly string[], others: readonly string[]): string;
  /** Of a database within the process, where one small statement run for each row beats a large one. */
  runEach?(statement: string, rows: readonly unknown[][]): void;
  /** A select of the rows in its one parameter, a JSON list of lists. It spares a server parsing and planning each value. */
  selectRows?(table: Table): string;
  /** The size of a text or JSON column's value, found without sending it. */
  byteLength(column: string): RawBuilder<number | null>;
  /** The table, for a query of this transaction that is to walk the index. */
  through(transaction: Sql, table: string, index: string): Promise<string>;
  /** Those of the names that are taken. */
  findObjects(sql: Sql, names: readonly string[]): Promise<SchemaObject[]>;
  createTable(table: Table): string[];
  createIndexes(table: string, indexes: readonly Index[]): string[];
  /** `select` holds the view's mark, and so does its comment. */
  createView(view: Commented, select: string): string[];
  /** Renames each `[from, to]` in turn, such that a reader sees all of it or none. It runs in a transaction. */
  rename(pairs: readonly (readonly [string, string])[]): string[];
  /** Lets the planner learn of a table that was just filled. */
  analyze?(table: string): string;
  /** Statements that would give back the grants on these objects, where grants do not go by name. */
  grantsOn?(sql: Sql, names: readonly string[]): Promise<string[]>;
  /** Clears deleted text out of the database's journal. */
  scrub?: string;
};

export type Lock = 'schema' | 'rebuild';

/** One connection. Its locks last until it ends, however it ends. `lock` gives false if another holds that one. */
export type Session = { sql: Sql; dialect: Dialect; lock(name: Lock): Promise<boolean> };

export type ReadDatabase = {
  /** A transaction reads from one snapshot. */
  sql: Sql;
  dialect: Dialect;
  inSession<Value>(work: (session: Session) => Promise<Value>): Promise<Value>;
  /** Fails whatever is under way, and does not wait for a server that hangs. */
  close(): Promise<void>;
};
