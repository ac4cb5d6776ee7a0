import { randomUUID } from 'node:crypto';
import { openEventStore } from '../../dist/src/adapters/event-store/index.js';
import { range, round } from '../peers/work.mjs';
import { query } from '../scratch.mjs';

const [GROUP, EVENTS, ROUNDS] = [64, 4, 301];

const newEvent = () => ({
  id: randomUUID(),
  schemaVersion: 1,
  correlationId: randomUUID(),
  causationId: randomUUID(),
  event: { type: 'StepEnded', at: new Date().toISOString(), path: 'step', content: { output: 'x'.repeat(200) } },
});

/** What a commit, an append and an event each cost, from three shapes of commit. It is the basis of docs/operations.md. */
export const commitCost = {
  needs: 'postgres',
  stores: () => ['postgres'],
  columns: ['commit_us', 'append_us', 'event_us', 'event_bytes'],
  async measure({ env }) {
    const store = await openEventStore(env.EVENT_STORE_URL);
    const shapes = [
      [1, 1],
      [GROUP, 1],
      [GROUP, EVENTS],
    ].map(([appends, events]) => ({ appends, events, times: [] }));
    for (const _ of range(ROUNDS)) {
      for (const { appends, events, times } of shapes) {
        const group = range(appends).map(() => range(events).map(newEvent));
        const began = performance.now();
        await Promise.all(group.map((each) => store.append(`run-${randomUUID()}`, 0, each)));
        times.push(1000 * (performance.now() - began));
      }
    }
    await store.close();
    const [one, many, large] = shapes.map(({ times }) => times.sort((a, b) => a - b)[ROUNDS >> 1]);
    const event = (large - many) / (GROUP * (EVENTS - 1));
    const append = (many - one) / (GROUP - 1) - event;
    const [{ bytes }] = await query(
      env.EVENT_STORE_URL,
      "select pg_total_relation_size('refold_events') / count(*) as bytes from refold_events",
    );
    return {
      commit_us: round(one - append - event),
      append_us: round(append),
      event_us: round(event),
      event_bytes: Number(bytes),
    };
  },
  targets: () => [],
};
