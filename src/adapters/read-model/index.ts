import type { ReadDatabase } from '../../../projections/tables/database.ts';
import { kindOf } from '../../database-urls.ts';
import { openSqliteTables } from './sqlite.ts';

export type { ReadDatabase };

/** A server is not asked anything yet. The tables that are started on the database close it when they stop. */
export async function openReadDatabase(url: string): Promise<ReadDatabase> {
  try {
    if (kindOf(url) === 'mysql') return (await import('./mysql.ts')).openMysqlTables(url);
    if (kindOf(url) === 'postgres') return (await import('./postgres.ts')).openPostgresTables(url);
    return openSqliteTables(url);
  } catch (cause) {
    throw new Error(`${(cause as Error).message.replace(/\.?$/, '.')} Check READ_MODEL_URL.`, { cause });
  }
}
