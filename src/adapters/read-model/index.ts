import type { ReadDatabase } from '../../../projections/tables/database.ts';
import { openSqliteTables } from './sqlite.ts';

export type { ReadDatabase };

/** Opens `sqlite:PATH` or `sqlite::memory:`. The tables that are started on it close it when they stop. */
export async function openReadDatabase(url: string): Promise<ReadDatabase> {
  try {
    return openSqliteTables(url);
  } catch (cause) {
    throw new Error(`${(cause as Error).message.replace(/\.?$/, '.')} Check READ_MODEL_URL.`, { cause });
  }
}
