import { kindOf, shownUrl } from '../../database-urls.ts';
import { sqlitePathIn } from '../sqlite.ts';
import { QueryFailed, type ResultPage } from './result.ts';
import { querySqlite } from './sqlite.ts';

export { type Cell, QueryFailed, type ResultPage } from './result.ts';

/** Codes of a server that cannot be reached, or that refuses the login or the database. */
const CANNOT_CONNECT = /^(E[A-Z]+$|EAI_|ER_(ACCESS_DENIED|DBACCESS_DENIED|BAD_DB)_|28|3D000|SQLITE_(CANTOPEN|NOTADB))/;

/** Runs one query on a connection of its own that cannot write, and reads only as fast as the pages are taken. */
export async function* readOnlyQuery(url: string, text: string): AsyncGenerator<ResultPage> {
  try {
    if (kindOf(url) === 'postgres') yield* (await import('./postgres.ts')).queryPostgres(url, text);
    else if (kindOf(url) === 'mysql') yield* (await import('./mysql.ts')).queryMysql(url, text);
    else yield* querySqlite(sqlitePathIn(url) ?? '', text);
  } catch (cause) {
    if (cause instanceof QueryFailed) throw cause;
    const { code = '', message } = cause as NodeJS.ErrnoException;
    const what = CANNOT_CONNECT.test(code) ? `Cannot open READ_MODEL_URL (${shownUrl(url)})` : 'The query failed';
    throw new QueryFailed(`${what}: ${(message || code).replace(/\.?$/, '.')}`, { cause });
  }
}
