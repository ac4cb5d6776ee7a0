import { DIRECT_CALLS } from '../../aggregates/run/catalog-key.ts';
import type { Context } from '../../commands/context.ts';
import { aboutRun } from '../../projections/log-fields.ts';
import type { Logger } from '../../projections/ports.ts';
import { durationMsOf, type RunWatcher, watchRuns } from './watch-runs.ts';

/** A failure is named by its code alone, since its message is content. */
export function logRuns(context: Context, logger: Logger, level: string): void {
  const details: RunWatcher = {
    runCreated: (run) => logger.debug({ ...aboutRun(run), agentCode: run.origin.agentCode }, 'A run was created.'),
    attemptEnded: (run, { path }, { attempt, status, error }) =>
      logger.debug(
        { ...aboutRun(run), step: path, attempt, status, errorCode: error?.code },
        'An attempt at a step ended.',
      ),
  };
  watchRuns(context, logger, {
    ...(level === 'debug' && details),
    runEnded: (run) => {
      const { origin, status, outcome, createdAt: startedAt, endedAt = startedAt } = run;
      const durationMs = durationMsOf({ startedAt, endedAt });
      const fields = {
        ...aboutRun(run),
        agentCode: origin.agentCode,
        status,
        errorCode: outcome?.error?.code,
        durationMs,
      };
      // Any client can make a call that is turned away, and the audit has it.
      if (status === 'failed' && origin.agentCode !== DIRECT_CALLS)
        logger.info(fields, 'A run failed. "refold show" says why.');
      else logger.debug(fields, 'A run ended.');
    },
  });
}
