import { streamName } from '../../../aggregates/identifiers.ts';
import { SCHEMA_VERSION } from '../../../aggregates/stored-event.ts';
import { UnappliableEvent } from '../../../projections/tables/unappliable.ts';
import { encode } from '../../../src/adapters/event-store/encoding.ts';
import { simpleErrand } from '../story/errands.ts';
import type { MakeCheck } from './check.ts';

const MAX_CRASHES = 5;
const UNREADABLE = 'FromALaterVersion';

export const isAboutUnreadable = (error: unknown): boolean => String(error).includes(UNREADABLE);

export const badRun: MakeCheck = (world, insist) => {
  let kills = 0;
  let hasProjectorComplained = false;
  /** By run, since its last progress: whether each worker that it lost died of the bad run. */
  const losses = new Map<string, boolean[]>();
  return {
    toolBegins({ tool }) {
      if (tool === 'explode') insist(++kills <= MAX_CRASHES, `One run has killed ${kills} workers.`);
    },
    recording({ id, holder }, event) {
      const lost = losses.get(id) ?? [];
      if (event.type === 'RunClaimed' && holder) losses.set(id, [...lost, holder.fate === 'poisoned']);
      if (event.type === 'StepEnded') losses.delete(id);
      if (event.type !== 'StopRequested' || event.errorCode !== 'crashed') return;
      insist(lost.length >= MAX_CRASHES, `${id} was given up after ${lost.length} crashes.`);
      insist(id === 'bad' || lost.includes(false), `${id} was given up for the crashes of another run.`);
    },
    loggedError(_message, error) {
      hasProjectorComplained ||= error instanceof UnappliableEvent;
    },

    /** An event that no node can read must stop the projector loudly, and nothing else. */
    async atLast() {
      const { dice, log, scheduler, people, history } = world;
      if (!dice.chance(0.1)) return;
      const event = { type: UNREADABLE, at: new Date(Date.now()).toISOString() };
      const record = encode({ id: 'x', schemaVersion: SCHEMA_VERSION, correlationId: '', causationId: null, event });
      log.commit({ stream: streamName('run', 'unreadable'), expectedVersion: 0, records: [record] }, scheduler.outside);
      await scheduler.sleep(2000);
      await people.start(simpleErrand(world, 'after'));
      await scheduler.sleep(3000);
      insist(hasProjectorComplained, 'No projector said that it could not apply an event.');
      insist(history.runs.get('after')?.ended?.status === 'success', 'An unreadable event has stopped another run.');
    },
  };
};
