import type { ColumnDataType, Expression, InsertQueryBuilder, InsertResult, Kysely, RawBuilder } from 'kysely';
import type { ColumnType, Table } from './columns.ts';

/** A row as the driver takes and gives it. */
export type StoredRow = Record<string, unknown>;

/** Loose, because tables are named at run time. Rows get their types from the schema, on the way in and out. */
type AnyTables = Record<string, StoredRow>;
export type Sql = Kysely<AnyTables>;
export type Insert = InsertQueryBuilder<AnyTables, string, InsertResult>;

export type TypeMapping = {
  sqlType: ColumnDataType | Expression<unknown>;
  /** Neither sees null. JSON reaches `toDriver` as its text, and a time as ISO 8601. */
  toDriver?: (value: unknown) => unknown;
  fromDriver?: (value: unknown) => unknown;
};

/** All that differs between databases. */
export type Dialect = {
  name: 'sqlite' | 'postgres' | 'mysql';
  types: Record<ColumnType, TypeMapping>;
  /** In one statement. */
  maxParameters: number;
  /** Makes the insert overwrite the rows that have the same key. */
  upsert(insert: Insert, table: Table): Insert;
  /** The size of a text or JSON column's value, found without sending it. */
  byteLength(column: string): RawBuilder<number | null>;
};

/** A transaction on `sql` must read from one snapshot. */
export type ReadDatabase = { sql: Sql; dialect: Dialect; close(): Promise<void> };
