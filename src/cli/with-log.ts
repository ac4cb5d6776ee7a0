import { openEventStore, type Store } from '../adapters/event-store/index.ts';
import { opening } from '../storage.ts';

/** For a command that needs only the log. No projector starts. */
export async function withLog<Value>(url: string, work: (log: Store) => Promise<Value>): Promise<Value> {
  const log = await opening('EVENT_STORE_URL', openEventStore(url));
  try {
    return await work(log);
  } finally {
    await log.close();
  }
}
