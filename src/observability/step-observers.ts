import type { Run, Step } from '../../aggregates/run/state.ts';
import type { Context } from '../../commands/context.ts';
import type { LiveDelta, Logger } from '../../projections/ports.ts';
import type { ObservedStep, Observers } from '../authoring/observers.ts';
import { ObserverCalls } from './observer-calls.ts';
import { durationMsOf, watchRuns } from './watch-runs.ts';

export type StepObservers = { sawOutput?(run: Run, step: Step, chunk: LiveDelta): void; stop(): Promise<void> };

const observed = (
  { id, origin }: Run,
  { path, kind, name, setbacks }: Step,
  attempt = setbacks.length + 1,
): ObservedStep => ({
  runId: id,
  traceId: origin.traceId,
  agent: origin.agentCode,
  threadId: origin.threadId,
  path,
  kind,
  name,
  attempt,
});

export function observeSteps(context: Context, logger: Logger, observers: Observers): StepObservers {
  const callsOf = <News extends ObservedStep>(name: keyof Observers, observer?: (news: News) => unknown) =>
    observer && new ObserverCalls(name, observer, context, logger);
  const started = callsOf('stepStarted', observers.stepStarted);
  const output = callsOf('stepOutput', observers.stepOutput);
  const ended = callsOf('stepEnded', observers.stepEnded);
  const failed = callsOf('stepFailed', observers.stepFailed);
  watchRuns(context, logger, {
    stepStarted: (run, step) => started?.tell({ ...observed(run, step), input: step.input }),
    attemptEnded: (run, step, ending) => {
      const { attempt, status, error, isFinal, modelCall } = ending;
      const finished = { ...observed(run, step, attempt), durationMs: durationMsOf(ending), usage: modelCall?.usage };
      if (status === 'success' || status === 'skipped' || status === 'deferred')
        ended?.tell({ ...finished, status, output: step.output });
      else failed?.tell({ ...finished, status, error, final: isFinal });
    },
  });
  return {
    sawOutput: output && ((run, step, chunk) => output.tell({ ...observed(run, step), chunk })),
    stop: async () => {
      for (const calls of [started, output, ended, failed]) calls?.stop();
    },
  };
}
