import { kindOf } from '../../database-urls.ts';
import type { RecordStore } from './records.ts';
import { openStoreFile } from './sqlite/file.ts';
import { sqliteRecords } from './sqlite/records.ts';
import { type Store, storeOn } from './store.ts';

export type { Store };

/** Opens the store that the URL names, and creates it if there is none. */
export const openEventStore = async (url: string): Promise<Store> => storeOn(await openRecords(url));

/** A server's driver is loaded only when its URL is set. */
export async function openRecords(url: string): Promise<RecordStore> {
  switch (kindOf(url)) {
    case 'postgres':
      return (await import('./postgres/index.ts')).openPostgresRecords(url);
    case 'esdb':
      return (await import('./esdb/index.ts')).openEsdbRecords(url);
    default:
      return sqliteRecords(openStoreFile(url, { durable: true }));
  }
}
