import type { Coordination } from '../../worker/coordination.ts';
import { openStoreFile } from '../event-store/sqlite/file.ts';
import { sqliteCoordination } from './sqlite.ts';

/** Opens a connection of its own to the event store's database. All that it writes can be lost, so it waits for no disk. */
export async function openCoordination(
  urls: string | { eventStoreUrl: string; readModelUrl: string },
): Promise<Coordination & { close(): Promise<void> }> {
  const database = openStoreFile(typeof urls === 'string' ? urls : urls.eventStoreUrl, { durable: false });
  try {
    return { ...(await sqliteCoordination(database)), close: async () => void database.close() };
  } catch (error) {
    database.close();
    throw error;
  }
}
