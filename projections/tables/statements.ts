import type { Table } from './columns.ts';
import type { Dialect, Sql, StoredRow } from './database.ts';

/** Drops the table if it exists, and makes it empty. */
export async function recreateTable(sql: Sql, dialect: Dialect, table: Table): Promise<void> {
  await sql.schema.dropTable(table.name).ifExists().execute();
  let create = sql.schema.createTable(table.name).addPrimaryKeyConstraint(`${table.name}_key`, table.key as never[]);
  for (const [name, { type, nullable }] of Object.entries(table.columns)) {
    create = create.addColumn(name, dialect.types[type].sqlType, (column) => (nullable ? column : column.notNull()));
  }
  await create.execute();
  for (const [index, columns] of table.indexes.entries()) {
    // Numbered, because the columns' names together pass what PostgreSQL and MySQL allow.
    const name = `${table.name}_index_${index + 1}`;
    await sql.schema
      .createIndex(name)
      .on(table.name)
      .columns([...columns])
      .execute();
  }
}

/** No two of the rows may have the same key. */
export async function upsertRows(sql: Sql, dialect: Dialect, table: Table, rows: readonly StoredRow[]): Promise<void> {
  const rowsPerStatement = Math.floor(dialect.maxParameters / Object.keys(table.columns).length);
  for (let start = 0; start < rows.length; start += rowsPerStatement) {
    const insert = sql.insertInto(table.name).values(rows.slice(start, start + rowsPerStatement));
    await dialect.upsert(insert, table).execute();
  }
}
