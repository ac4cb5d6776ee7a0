import { convertToCommandError, ErrorType, isCommandError } from '@eventstore/db-client';
import { StoreUnavailable } from '../../../../commands/ports.ts';

/** The server has sent nothing for as long as the deadline. */
export class Silence extends Error {}

export const NO_CONNECTION = 'the connection to EventStoreDB failed. Check that it is running, and try again.';

const ADVICE: Partial<Record<ErrorType, string>> = {
  [ErrorType.ACCESS_DENIED]:
    'EventStoreDB refused the login or the request. Check the user and password, and that the user may read $all.',
  [ErrorType.STREAM_DELETED]: 'one of its streams has been deleted for good in EventStoreDB. Restore it from a backup.',
  [ErrorType.MAXIMUM_APPEND_SIZE_EXCEEDED]: "EventStoreDB's MaxAppendSize is too low. Set it to 1048576 or more.",
  [ErrorType.NOT_LEADER]: 'EventStoreDB is choosing a leader. Try again.',
  [ErrorType.TIMEOUT]: 'EventStoreDB did not answer in time. Try again.',
  [ErrorType.DEADLINE_EXCEEDED]: 'EventStoreDB did not answer in time. Try again.',
};

/** The `HOST:PORT` to which a follower has sent the caller. */
export function leaderNamedBy(cause: Error): string | undefined {
  const error = convertToCommandError(cause);
  if (!isCommandError(error) || error.type !== ErrorType.NOT_LEADER) return undefined;
  return `${error.leader.address}:${error.leader.port}`;
}

/** Reports a failure in words that name no host, no password and no data. */
export function unavailable(cause: Error): StoreUnavailable {
  if (cause instanceof StoreUnavailable) return cause;
  const error = convertToCommandError(cause);
  const type = isCommandError(error) ? error.type : cause instanceof Silence ? ErrorType.TIMEOUT : ErrorType.UNKNOWN;
  const advice = ADVICE[type] ?? NO_CONNECTION;
  return new StoreUnavailable(`The event store is unavailable: ${advice}`, { cause });
}
