import type { Table } from '../../../projections/tables/columns.ts';
import type { Dialect } from '../../../projections/tables/database.ts';

// What SQLite and PostgreSQL write alike.

export const quote = (identifier: string): string => `"${identifier}"`;

export const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export function createTable(types: Dialect['types'], { name, columns, key }: Table): string {
  const definitions = Object.entries(columns).map(
    ([column, { type, nullable }]) => `${quote(column)} ${types[type].sqlType}${nullable ? '' : ' not null'}`,
  );
  return `create table ${quote(name)} (${definitions.join(', ')}, primary key (${key.map(quote)}))`;
}

export const standardSql: Pick<Dialect, 'quote' | 'overwrite' | 'createIndexes' | 'rename'> = {
  quote,
  overwrite: (key, others) =>
    `on conflict (${key}) do update set ${others.map((name) => `${name} = excluded.${name}`)}`,
  createIndexes: (table, indexes) =>
    indexes.map(({ name, columns }) => `create index ${quote(name)} on ${quote(table)} (${columns.map(quote)})`),
  rename: (pairs) => pairs.map(([from, to]) => `alter table ${quote(from)} rename to ${quote(to)}`),
};
