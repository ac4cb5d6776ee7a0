import { sql } from 'kysely';
import type { Dialect, SchemaObject } from '../../../projections/tables/database.ts';
import { TablesFault } from '../../../projections/tables/fault.ts';
import { MAX_CHARACTERS } from '../../../projections/tables/storable.ts';
import { literal } from './standard-sql.ts';

/** Binary and NO PAD, so that case and trailing spaces count. MySQL reads the first comment, and MariaDB the second. */
export const EXACT_COLLATION = '/*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */';

const quote = (identifier: string): string => `\`${identifier}\``;

const types: Dialect['types'] = {
  id: { sqlType: `varchar(${MAX_CHARACTERS.id})` },
  code: { sqlType: `varchar(${MAX_CHARACTERS.code})` },
  name: { sqlType: `varchar(${MAX_CHARACTERS.name})` },
  text: { sqlType: 'longtext' },
  json: { sqlType: 'json', fromDriver: (text) => JSON.parse(text as string) },
  // No time zone ever touches a datetime, and as text no Date does either.
  time: {
    sqlType: 'datetime(3)',
    toDriver: (time) => `${(time as string).slice(0, 10)} ${(time as string).slice(11, -1)}`,
    fromDriver: (time) => new Date(`${(time as string).replace(' ', 'T')}Z`).toISOString(),
  },
  integer: { sqlType: 'bigint', fromDriver: Number },
  money: { sqlType: 'decimal(18, 9)', toDriver: (dollars) => (dollars as number).toFixed(9), fromDriver: Number },
  fraction: { sqlType: 'double' },
  boolean: { sqlType: 'boolean', fromDriver: Boolean },
};

export const mysqlDialect: Dialect = {
  name: 'mysql',
  types,
  quote,
  placeholder: () => '?',
  overwrite: (_key, others) => `on duplicate key update ${others.map((name) => `${name} = values(${name})`)}`,
  byteLength: (column) => sql`octet_length(${sql.ref(column)})`,
  through: async (_transaction, table, index) => `${quote(table)} force index (${quote(index)})`,
  async findObjects(database, names) {
    const isOneOf = sql`table_schema = database() and table_name in (${sql.join(names)})`;
    const found = sql<SchemaObject & { engine: string | null }>`
      select table_name as name, table_comment as label, engine as engine from information_schema.tables
      where ${isOneOf} and table_type <> 'VIEW'
      union all select table_name, view_definition, '' from information_schema.views where ${isOneOf}`;
    // These views may ignore case where the server's names do not.
    const objects = (await found.execute(database)).rows.filter(({ name }) => names.includes(name));
    // MariaDB gives the reason that it could not open a table as its comment, which would pass for someone else's.
    const busy = objects.find(({ engine }) => engine === null);
    if (busy) throw new TablesFault('contention', `Cannot open ${busy.name} at READ_MODEL_URL: ${busy.label}`);
    return objects;
  },
  createTable({ name, comment, columns, key }) {
    const definitions = Object.entries(columns).map(
      ([column, { type, nullable, comment }]) =>
        `${quote(column)} ${types[type].sqlType}${nullable ? '' : ' not null'} comment ${literal(comment)}`,
    );
    const options = `engine InnoDB row_format dynamic charset utf8mb4 collate ${EXACT_COLLATION}`;
    return [
      `create table ${quote(name)} (${definitions}, primary key (${key.map(quote)})) ${options} comment ${literal(comment)}`,
    ];
  },
  createIndexes: (table, indexes) => [
    `alter table ${quote(table)} ${indexes.map(({ name, columns }) => `add index ${quote(name)} (${columns.map(quote)})`)}`,
  ],
  createView: ({ name }, select) => [`create or replace view ${quote(name)} as ${select}`],
  rename: (pairs) => [`rename table ${pairs.map(([from, to]) => `${quote(from)} to ${quote(to)}`)}`],
  analyze: (table) => `analyze table ${quote(table)}`,
};
