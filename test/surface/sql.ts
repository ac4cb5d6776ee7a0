import { DummyDriver, Kysely, MysqlQueryCompiler, PostgresQueryCompiler, SqliteQueryCompiler } from 'kysely';
import { ALL_TABLES } from '../../projections/tables/all-tables.ts';
import { checkpoints } from '../../projections/tables/checkpoint.ts';
import { indexesOf } from '../../projections/tables/layout.ts';
import { VIEWS } from '../../projections/tables/views/index.ts';
import { CREATE as MYSQL_COORDINATION } from '../../src/adapters/coordination/mysql.ts';
import { CREATE as POSTGRES_COORDINATION } from '../../src/adapters/coordination/postgres.ts';
import { SCHEMA as SQLITE_COORDINATION } from '../../src/adapters/coordination/sqlite.ts';
import { SCHEMA as POSTGRES_STORE } from '../../src/adapters/event-store/postgres/schema.ts';
import { SCHEMA as SQLITE_STORE } from '../../src/adapters/event-store/sqlite/file.ts';
import { mysqlDialect } from '../../src/adapters/read-model/mysql-dialect.ts';
import { postgresDialect } from '../../src/adapters/read-model/postgres-dialect.ts';
import { sqliteDialect } from '../../src/adapters/read-model/sqlite-dialect.ts';

/** Gives each column and each clause a line of its own. What is in quotes is left as it is. */
function inLines(statement) {
  let depth = 0;
  const line = () => `\n${'  '.repeat(depth + 1)}`;
  const outermost = statement.startsWith('create table') ? 1 : 0;
  const calls = [];
  return statement
    .replace(
      /'(?:[^']|'')*'|\(\s*(?:select\b)?|\)|,\s*|\s+(?=(?:from|where|(?:left|inner|cross) join|group by|union all)\b)|\s+/g,
      (token) => {
        if (token.startsWith("'")) return token;
        if (token.startsWith('(')) {
          calls.push(!token.endsWith('select') && calls.length >= outermost);
          if (calls.at(-1)) return '(';
          depth++;
          return `(${line()}${token.slice(1).trim()}`;
        }
        if (token === ')') {
          if (!calls.pop()) depth--;
          return token;
        }
        return token.startsWith(',') ? `,${calls.at(-1) ? ' ' : line()}` : ' ';
      },
    )
    .trim()
    .replace(/ (?=(?:from|where|(?:left|inner|cross) join|group by|union all) )/g, '\n  ');
}

function tablesIn(dialect, Compiler) {
  const compiler = new Kysely({
    dialect: {
      createDriver: () => new DummyDriver(),
      createQueryCompiler: () => new Compiler(),
      createAdapter: () => ({}),
    },
  });
  // The comments are in docs/tables.md, and may be reworded.
  const uncommented = (statement) => statement.replace(/; comment on .*| comment '(?:[^']|'')*'/gs, '');
  const tables = [checkpoints, ...ALL_TABLES].flatMap((table) => [
    ...dialect.createTable(table).map(uncommented).map(inLines),
    ...indexesOf(table).flatMap((index) => dialect.createIndexes(table.name, [index])),
  ]);
  const views = VIEWS.flatMap((view) => dialect.createView(view, view.select(dialect).compile(compiler).sql));
  return `${[...tables, ...views.map(uncommented).map(inLines)].join(';\n\n')};\n`;
}

const script = (...parts) =>
  `${parts.map((part) => part.replace(/^ {2}/gm, '').trim().replace(/;?$/, ';')).join('\n\n')}\n`;

export const SCHEMAS = {
  'tables.sqlite.sql': () => tablesIn(sqliteDialect(undefined), SqliteQueryCompiler),
  'tables.postgres.sql': () => tablesIn(postgresDialect, PostgresQueryCompiler),
  'tables.mysql.sql': () => tablesIn(mysqlDialect, MysqlQueryCompiler),
  'store.sqlite.sql': () => script(SQLITE_STORE, SQLITE_COORDINATION),
  'store.postgres.sql': () => script(POSTGRES_STORE, POSTGRES_COORDINATION),
  'store.mysql.sql': () => script(...MYSQL_COORDINATION),
};
