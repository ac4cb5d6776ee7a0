import { kindOf, shownUrl } from '../../database-urls.ts';
import { sqlitePathIn } from '../sqlite.ts';
import { CannotConnect, QueryFailed, type ResultPage } from './result.ts';
import { querySqlite } from './sqlite.ts';

export { type Cell, QueryFailed, type ResultPage } from './result.ts';

/** Runs one query on a connection of its own that cannot write, and reads only as fast as the pages are taken. */
export async function* readOnlyQuery(url: string, text: string): AsyncGenerator<ResultPage> {
  try {
    if (kindOf(url) === 'postgres') yield* (await import('./postgres.ts')).queryPostgres(url, text);
    else if (kindOf(url) === 'mysql') yield* (await import('./mysql.ts')).queryMysql(url, text);
    else yield* querySqlite(sqlitePathIn(url) ?? '', text);
  } catch (cause) {
    if (cause instanceof QueryFailed) throw cause;
    const what = cause instanceof CannotConnect ? `Cannot open ${shownUrl(url)} (READ_MODEL_URL)` : 'The query failed';
    throw new QueryFailed(`${what}: ${(cause as Error).message.replace(/\.?$/, '.')}`, { cause });
  }
}
