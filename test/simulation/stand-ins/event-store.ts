import type { AppendOutcome, RecordAppend, RecordStore } from '../../../src/adapters/event-store/records.ts';
import { type Store, storeOn } from '../../../src/adapters/event-store/store.ts';
import { currentWorld } from '../current-world.ts';
import { Link, unavailable } from '../machine/link.ts';
import type { Process } from '../machine/scheduler.ts';
import type { World } from '../world.ts';

const LATE_COMMIT_MS = 3000;

function appendAmidFaults(world: World, append: RecordAppend, caller: Process): AppendOutcome {
  const { log, cluster, scheduler, dice } = world;
  if (world.strikes('crash before an append')) {
    cluster.end(caller, 'crashed');
    throw unavailable();
  }
  if (world.strikes('commit after its failure', LATE_COMMIT_MS)) {
    scheduler.after(dice.between(1, LATE_COMMIT_MS), undefined, () => log.commit(append, caller));
    throw unavailable();
  }
  const outcome = log.commit(append, caller);
  if (world.strikes('crash after an append')) cluster.end(caller, 'crashed');
  const startsTool = append.records.some(({ facts }) => facts.includes('idempotencyKey'));
  if (world.strikes(startsTool ? 'stall before a tool' : 'stall after an append')) cluster.stall(caller);
  if (world.strikes('lost commit answer')) throw unavailable();
  return outcome;
}

function records(world: World): RecordStore {
  const { log } = world;
  const link = new Link(world);
  const listeners = new Set<() => void>();
  log.watchers.set(link.caller, listeners);
  return {
    append: (append) => link.query(() => appendAmidFaults(world, append, link.caller)),
    read: (stream, afterVersion, limit) => link.query(() => log.read(stream, afterVersion, limit)),
    readAll: (after, limit) => link.query(() => log.page(after, limit)),
    readTips: (after, limit) =>
      link.query(() => {
        const page = log.page(after, limit);
        const tips = new Map(page.map((record) => [record.stream, record]));
        return page.filter((record) => tips.get(record.stream) === record);
      }),
    head: () => link.query(() => log.records.at(-1)?.position ?? null),
    last: () => link.query(() => log.records.at(-1)),
    eraseBefore: (stream, version) => link.query(() => log.eraseBefore(stream, version)),
    watch(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    close: async () => listeners.clear(),
  };
}

export const openEventStore = async (): Promise<Store> => storeOn(records(currentWorld()));
