import pg from 'pg';
import { postgresConfig } from '../postgres.ts';
import { jsonCell, numberCell, timeCell } from './cells.ts';
import { refuseHiddenTables, refuseUnsafeFunctions } from './postgres-guards.ts';
import { type Cell, connecting, ONLY_SELECT, PAGE_ROWS, QueryFailed, type ResultPage } from './result.ts';

const { builtins } = pg.types;

const CELL_OF_TYPE = new Map<number, (text: string) => Cell>([
  ...[builtins.INT2, builtins.INT4, builtins.INT8, builtins.FLOAT4, builtins.FLOAT8, builtins.NUMERIC].map(
    (type) => [type, numberCell] as const,
  ),
  [builtins.BOOL, (text) => ({ json: String(text === 't') })],
  [builtins.JSON, jsonCell],
  [builtins.JSONB, jsonCell],
  [builtins.TIMESTAMP, timeCell],
  [builtins.TIMESTAMPTZ, timeCell],
]);

const AS_CELLS = { getTypeParser: (type: number) => CELL_OF_TYPE.get(type) ?? String } as pg.CustomTypesConfig;
const SYNTAX_ERROR = '42601';

export async function* queryPostgres(url: string, text: string): AsyncGenerator<ResultPage> {
  // A dropped connection fails the call that is under way. Unheard, its error event would end the process.
  const client = new pg.Client(postgresConfig(url)).on('error', () => {});
  try {
    await connecting(client.connect());
    await client.query("begin read only; set local time zone 'UTC'; set local datestyle = 'ISO'");
    await refuseUnsafeFunctions(client, text);
    await declareCursor(client, text);
    await refuseHiddenTables(client);
    for (let isMore = true; isMore; ) {
      const { fields, rows } = await client.query<Cell[]>({
        text: `fetch ${PAGE_ROWS} from result`,
        rowMode: 'array',
        types: AS_CELLS,
      });
      yield { columns: fields.map(({ name }) => name), rows };
      isMore = rows.length === PAGE_ROWS;
    }
  } finally {
    await client.end();
  }
}

/** A cursor takes only a SELECT, so neither COPY nor SET, and the extended protocol only one statement. */
async function declareCursor(client: pg.Client, text: string): Promise<void> {
  const declaration = { text: `declare result no scroll cursor for ${text}`, queryMode: 'extended' };
  try {
    await client.query(declaration);
  } catch (cause) {
    const { code, message } = cause as pg.DatabaseError;
    const isOtherStatement = code === SYNTAX_ERROR && !/^\W*(select|with)\b/i.test(text);
    throw isOtherStatement ? new QueryFailed(`${message}. ${ONLY_SELECT}`, { cause }) : cause;
  }
}
