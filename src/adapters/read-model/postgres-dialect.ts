import { sql } from 'kysely';
import type { Commented, Dialect, SchemaObject } from '../../../projections/tables/database.ts';
import { MAX_CHARACTERS } from '../../../projections/tables/storable.ts';
import { createTable, literal, quote, standardSql } from './standard-sql.ts';

const exact = (characters: number): string => `varchar(${characters}) collate "C"`;

const types: Dialect['types'] = {
  id: { sqlType: exact(MAX_CHARACTERS.id) },
  code: { sqlType: exact(MAX_CHARACTERS.code) },
  name: { sqlType: exact(MAX_CHARACTERS.name) },
  text: { sqlType: 'text' },
  json: { sqlType: 'jsonb' },
  time: { sqlType: 'timestamptz(3)', fromDriver: (date) => (date as Date).toISOString() },
  integer: { sqlType: 'bigint', fromDriver: Number },
  money: { sqlType: 'numeric(18, 9)', fromDriver: Number },
  fraction: { sqlType: 'double precision' },
  boolean: { sqlType: 'boolean' },
};

const comments = (kind: 'table' | 'view', { name, comment, columns }: Commented): string[] => [
  `comment on ${kind} ${quote(name)} is ${literal(comment)}`,
  ...Object.entries(columns).map(
    ([column, text]) => `comment on column ${quote(name)}.${quote(column)} is ${literal(text)}`,
  ),
];

const isOneOf = (names: readonly string[]) =>
  sql`relname = any(${names}) and relnamespace = (select oid from pg_namespace where nspname = current_schema())`;

export const postgresDialect: Dialect = {
  ...standardSql,
  name: 'postgres',
  types,
  placeholder: (count) => `$${count}`,
  selectRows({ columns }) {
    // A cast to varchar would cut short what an insert refuses.
    const values = Object.values(columns).map(
      ({ type }, index) => `(r->>${index})::${type in MAX_CHARACTERS ? 'text' : types[type].sqlType}`,
    );
    return `select ${values} from jsonb_array_elements($1::jsonb) as rows (r)`;
  },
  byteLength: (column) => sql`octet_length(${sql.ref(column)}::text)`,
  async through(transaction, table) {
    // It takes no hints. Without sorting, only an index that is in the list's order will do.
    await sql`set local enable_sort = off; set local enable_incremental_sort = off; set local jit = off`.execute(
      transaction,
    );
    return quote(table);
  },
  async findObjects(database, names) {
    const found = sql<SchemaObject>`
      select relname as name, coalesce(description, '') as label from pg_class
      left join pg_description on objoid = oid and classoid = 'pg_class'::regclass and objsubid = 0
      where ${isOneOf(names)}`;
    return (await found.execute(database)).rows;
  },
  createTable(table) {
    const columns = Object.fromEntries(Object.entries(table.columns).map(([name, { comment }]) => [name, comment]));
    return [[createTable(types, table), ...comments('table', { ...table, columns })].join('; ')];
  },
  createView: (view, select) => [
    [`create view ${quote(view.name)} as ${select}`, ...comments('view', view)].join('; '),
  ],
  analyze: (table) => `analyze ${quote(table)}`,
  async grantsOn(database, names) {
    const found = sql<{ statement: string }>`
      select format('grant %s on %I to %s', privilege_type, relname,
        case grantee when 0 then 'public' else grantee::regrole::text end) as statement
      from pg_class, aclexplode(relacl) where ${isOneOf(names)}`;
    return (await found.execute(database)).rows.map(({ statement }) => statement);
  },
};
