import { openStoreFile } from './sqlite/file.ts';
import { sqliteRecords } from './sqlite/records.ts';
import { type Store, storeOn } from './store.ts';

export type { Store };

/** Opens `sqlite:PATH` or `sqlite::memory:`, and creates the store if there is none. */
export async function openEventStore(url: string): Promise<Store> {
  return storeOn(sqliteRecords(openStoreFile(url, { durable: true })));
}
