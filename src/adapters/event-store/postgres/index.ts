import { shownUrl } from '../../../database-urls.ts';
import { groupCommits } from '../group-commits.ts';
import type { RecordStore } from '../records.ts';
import { watchCommits } from './commit-watch.ts';
import { reasonOf } from './outage.ts';
import { connections } from './query.ts';
import { postgresReader } from './reader.ts';
import { adoptDatabase } from './schema.ts';

const READ_CONNECTIONS = 4;
const ANSWER_TIMEOUT_MS = 10_000;

const ERASE = `
  WITH erased AS (DELETE FROM refold_events WHERE stream = $1 AND version < $2)
  SELECT set_config('synchronous_commit', 'on', true)`;

export async function openPostgresRecords(url: string, timeoutMs = ANSWER_TIMEOUT_MS): Promise<RecordStore> {
  // The writer has a connection of its own, so that a commit never queues behind reads.
  const [writing, reading] = [connections(url, 1, timeoutMs), connections(url, READ_CONNECTIONS, timeoutMs)];
  const commits = watchCommits(url);
  async function close(): Promise<void> {
    commits.close();
    await Promise.all([writing.close(), reading.close()]);
  }
  try {
    await adoptDatabase(reading.query);
  } catch (cause) {
    await close();
    throw new Error(`Cannot open ${shownUrl(url)} (EVENT_STORE_URL): ${reasonOf(cause)}`, { cause });
  }
  return {
    ...postgresReader(reading.query),
    // A group that is sent again after a lost answer meets itself as a conflict, which the event ids then explain.
    append: groupCommits(async (appends) => {
      const [row] = await writing.query<{ result: { versions: (number | null)[]; last: number } }>(
        'CALL refold_commit($1, $2, NULL)',
        [JSON.stringify(appends), commits.writer],
      );
      const { versions = [], last = 0 } = row?.result ?? {};
      return { outcomes: versions.map((version) => version ?? 'conflict'), lastPosition: last };
    }, commits.announce),
    eraseBefore: async (stream, version) => void (await reading.query(ERASE, [stream, version])),
    watch: commits.watch,
    stirs: commits.stirs,
    close,
  };
}
