import type { Position } from '../../../../aggregates/stored-event.ts';
import { shownUrl } from '../../../database-urls.ts';
import { SetupError } from '../../../setup-error.ts';
import { MAX_PAGE_SIZE } from '../read.ts';
import type { RecordStore } from '../records.ts';
import { parseAddress } from './address.ts';
import { claimStore } from './format.ts';
import { type Names, namesUnder, toRecord } from './layout.ts';
import { Log } from './log.ts';
import { NO_CONNECTION } from './outage.ts';
import { Server } from './server.ts';
import { Streams } from './streams.ts';
import { truncateBefore } from './truncation.ts';
import { wakeUps } from './wake-ups.ts';

/** Opens the store under the URL's `streamPrefix`, and creates it if there is none. */
export async function openEsdbRecords(url: string): Promise<RecordStore> {
  const address = parseAddress(url);
  const server = new Server(address);
  const names = namesUnder(address.prefix);
  try {
    return recordsOn(server, names, await claimStore(server, names));
  } catch (cause) {
    server.close();
    const problem = (cause as Error).message.replace('The event store is unavailable: ', '');
    const mayLackTls = problem === NO_CONNECTION && !/tls=false/i.test(url);
    const hint = mayLackTls ? ' (a server without TLS needs ?tls=false)' : '';
    throw new SetupError(`Cannot open ${shownUrl(url)}: ${problem} Check EVENT_STORE_URL${hint}.`, { cause });
  }
}

function recordsOn(server: Server, names: Names, start: Position): RecordStore {
  const streams = new Streams(server, names);
  const log = new Log(server, names, start);
  const { watch, stop } = wakeUps(server, names.log);
  return {
    append: (append) => streams.append(append),
    read: async (stream, afterVersion, limit) =>
      (await streams.read(stream, afterVersion, limit)).map((event) => toRecord(stream, event)),
    readAll: (after, limit, maxSize) => log.read(after, limit, maxSize),
    async readTips(after, limit) {
      const page = await log.read(after, limit, MAX_PAGE_SIZE);
      const lasts = new Map(page.map((record) => [record.stream, record]));
      return page.filter((record) => lasts.get(record.stream) === record);
    },
    head: () => log.head(),
    last: () => log.last(),
    async eraseBefore(stream, version) {
      const [firstKept] = await streams.read(stream, version - 1, 1);
      if (firstKept) await truncateBefore(server, names, firstKept);
    },
    watch,
    async close() {
      await stop();
      server.close();
    },
  };
}
