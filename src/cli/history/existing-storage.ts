import { existsSync } from 'node:fs';
import { sqlitePathIn } from '../../adapters/sqlite.ts';
import { readSettings, type Settings } from '../../settings.ts';
import { openStorage, type Storage } from '../../storage.ts';
import { Mistake } from '../exit.ts';

const CONNECT_MS = 10_000;

/** Opening creates a store, so a command run in the wrong folder would leave an empty one there. */
export function settingsOfExistingStore(): Settings {
  const settings = readSettings(process.env);
  const file = sqlitePathIn(settings.eventStoreUrl);
  if (file && !existsSync(file)) {
    throw new Mistake(`There is no store at ${file}. Go to the folder where the app runs, or set EVENT_STORE_URL.`);
  }
  // A command tells of trouble itself, in one line, where a server would warn.
  return ['info', 'warn'].includes(settings.logLevel) ? { ...settings, logLevel: 'error' } : settings;
}

/** While the read database is down, only a command that takes `tables` fails. */
export async function withExistingStorage<Value>(read: (storage: Storage) => Promise<Value>): Promise<Value> {
  const storage = await openStorage(settingsOfExistingStore());
  try {
    const fault = await storage.tables.fault(CONNECT_MS);
    return await read({
      ...storage,
      get tables() {
        if (fault) throw new Mistake(fault.message);
        return storage.tables;
      },
    });
  } finally {
    await storage.close();
  }
}
