import { existsSync } from 'node:fs';
import { sqlitePathIn } from '../../adapters/sqlite.ts';
import { readSettings } from '../../settings.ts';
import { openStorage, type Storage } from '../../storage.ts';
import { Mistake } from '../exit.ts';

/** Opening creates a store, so a command run in the wrong folder would leave an empty one there. */
export async function withExistingStorage<Value>(read: (storage: Storage) => Promise<Value>): Promise<Value> {
  const settings = readSettings(process.env);
  const file = sqlitePathIn(settings.eventStoreUrl);
  if (file && !existsSync(file)) {
    throw new Mistake(`There is no store at ${file}. Go to the folder where the app runs, or set EVENT_STORE_URL.`);
  }
  const storage = await openStorage(settings);
  try {
    return await read(storage);
  } finally {
    await storage.close();
  }
}
