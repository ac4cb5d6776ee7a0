import { readSettings, type Settings } from '../settings.ts';
import { openStorage, type Storage } from '../storage.ts';
import { Mistake } from './exit.ts';
import { requireStore } from './require-store.ts';

const CONNECT_MS = 10_000;

export async function settingsOfExistingStore(): Promise<Settings> {
  const settings = readSettings(process.env);
  await requireStore(settings.eventStoreUrl);
  // A command tells of trouble itself, in one line, where a server would warn.
  return ['info', 'warn'].includes(settings.logLevel) ? { ...settings, logLevel: 'error' } : settings;
}

/** While the read database is down, only a command that takes `tables` fails. */
export async function withExistingStorage<Value>(read: (storage: Storage) => Promise<Value>): Promise<Value> {
  const storage = await openStorage(await settingsOfExistingStore());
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
