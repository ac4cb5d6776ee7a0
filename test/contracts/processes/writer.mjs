// A process that does to an event store what its parent asks, and reports each acknowledged append.
import { createJiti } from 'jiti';
import { openCoordination } from '../../../dist/src/adapters/coordination/index.js';
import { openEventStore } from '../../../dist/src/adapters/event-store/index.js';

// Writers start together, and one could read what another has half written to the cache.
const { eventOfSize } = await createJiti(import.meta.url, { fsCache: false }).import('../sample-events.ts');

let store;
let coordination;

async function writeStream(stream, count, size) {
  let version = (await store.read(stream, 0)).length;
  for (let written = 0; written < count; ) {
    const events = [eventOfSize(size), eventOfSize(size)];
    if ((await store.append(stream, version, events)).ok) {
      process.send({ acknowledged: events.map(({ id }) => id) });
      version += events.length;
      written += 1;
    } else {
      version += (await store.read(stream, version)).length;
    }
  }
}

const requests = {
  async open(url) {
    await Promise.all([store?.close(), coordination?.close()]);
    store = await openEventStore(url);
    coordination = await openCoordination({ eventStoreUrl: url, readModelUrl: 'sqlite::memory:' });
  },
  /** Makes `count` appends of two events each to every stream. */
  write: ({ streams, count, size }) => Promise.all(streams.map((stream) => writeStream(stream, count, size))),
};

process.on('message', ({ request, argument }) =>
  requests[request](argument).then(
    () => process.send({ answer: 'done' }),
    ({ name, message, cause }) => process.send({ answer: { name, message, code: cause?.code } }),
  ),
);
process.on('disconnect', () => process.exit());
process.send({ answer: 'ready' });
