import type { Failure, ModelCall, RunEvent, StepEndStatus } from '../../aggregates/run/events.ts';
import { evolve } from '../../aggregates/run/evolve.ts';
import { type Run, type Step, stepAt, type Wait, waitOf } from '../../aggregates/run/state.ts';
import type { Context } from '../../commands/context.ts';
import { aboutRun } from '../../projections/log-fields.ts';
import type { Logger } from '../../projections/ports.ts';

/** How one attempt at a step ended. */
export type Ending = {
  attempt: number;
  status: StepEndStatus | 'interrupted';
  /** False if the step goes on: it is tried again, or a person is asked. */
  isFinal: boolean;
  /** Absent if it never ran, as when a guard refused it. */
  startedAt?: string;
  endedAt: string;
  error?: Failure;
  modelCall?: ModelCall;
};

export type RunWatcher = {
  runCreated?(run: Run): void;
  stepStarted?(run: Run, step: Step): void;
  attemptEnded?(run: Run, step: Step, ending: Ending): void;
  waitEnded?(run: Run, wait: Wait): void;
  runEnded?(run: Run): void;
};

export const durationMsOf = ({ endedAt, startedAt = endedAt }: Pick<Ending, 'startedAt' | 'endedAt'>): number =>
  // The two may come from the clocks of two nodes.
  Math.max(Date.parse(endedAt) - Date.parse(startedAt), 0);

function tellOfStep(watcher: RunWatcher, run: Run, event: RunEvent & { path: string }): void {
  const step = stepAt(run, event.path);
  // Nothing happens in a step that is taken from another run's record, or that no edge leads to.
  if (step.inherited || (step.status === 'skipped' && step.attempt === 0)) return;
  const { setbacks, error, modelCall } = step;
  if (event.type === 'StepEnded') {
    const startedAt = step.attempt > setbacks.length ? step.startedAt : undefined;
    const ending = { status: event.status, isFinal: true, startedAt, endedAt: event.at, error, modelCall };
    watcher.attemptEnded?.(run, step, { attempt: setbacks.length + 1, ...ending });
  } else if (event.type === 'AttemptEnded') {
    const setback = setbacks.at(-1);
    if (setback) watcher.attemptEnded?.(run, step, { ...setback, attempt: setbacks.length, isFinal: false });
  } else watcher.stepStarted?.(run, step);
}

function tell(watcher: RunWatcher, run: Run, event: RunEvent): void {
  const { type } = event;
  if (type === 'StepStarted' || type === 'AttemptEnded' || type === 'StepEnded') {
    if (watcher.stepStarted || watcher.attemptEnded) tellOfStep(watcher, run, event);
  } else if (type === 'WaitEnded') watcher.waitEnded?.(run, waitOf(run, event.waitId));
  else if (type === 'RunCreated') watcher.runCreated?.(run);
  else if (type === 'RunEnded') watcher.runEnded?.(run);
}

/** Tells of what this process records, once it is durable. Of several nodes exactly one records each event. */
export function watchRuns({ runs }: Context, logger: Logger, watcher: RunWatcher): void {
  let hasFailed = false;
  runs.observe({
    committed: (after, _id, before, appended) => {
      try {
        const events = appended.map(({ event }) => event);
        // An erasure's marker forgets the steps that ended in the same append.
        const erasure = events.findIndex(({ type }) => type === 'RunErased');
        const run =
          erasure === -1 ? after : { ...events.slice(0, erasure).reduce(evolve, before), erasedAt: after.erasedAt };
        for (const event of events) tell(watcher, run, event);
      } catch (err) {
        if (!hasFailed) logger.error({ err, ...aboutRun(after) }, 'A run could not be observed. It goes on.');
        hasFailed = true;
      }
    },
  });
}
