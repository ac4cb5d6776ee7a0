import type { Delegation } from '../aggregates/delegation/state.ts';
import type { Run } from '../aggregates/run/state.ts';
import type { Logger } from './ports.ts';

/** What every log line about a run carries. */
export const aboutRun = ({ id, origin }: Run): { runId: string; traceId: string } => ({
  runId: id,
  traceId: origin.traceId,
});

export const aboutDelegation = ({ id, request }: Delegation): object => ({
  runId: request.parentRunId,
  traceId: request.traceId,
  delegationId: id,
});

export function withFields(logger: Logger, shared: object): Logger {
  const at = (level: keyof Logger) => (fields: object, message: string) =>
    logger[level]({ ...shared, ...fields }, message);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
