import { StoreUnavailable } from '../../../../commands/ports.ts';
import { errorCode } from '../../sqlite.ts';

const ADVICE: Record<string, string> = {
  FULL: 'its disk is full. Free some space and try again.',
  IOERR: 'its disk is full or failing. Free some space or check the disk, and try again.',
  BUSY: 'another process has kept it locked for too long. Try again.',
  READONLY: 'its file cannot be written. Check that it is still in place, and its permissions.',
  CORRUPT: 'its file is damaged. Restore it from a backup.',
};

/** Runs the statements, and reports a failure in words that name no path and no data. */
export async function orUnavailable<Value>(statements: () => Value): Promise<Value> {
  try {
    return statements();
  } catch (cause) {
    const [, primaryCode = ''] = errorCode(cause).split('_');
    const advice = ADVICE[primaryCode] ?? "its database failed. See the server's log, and try again.";
    throw new StoreUnavailable(`The event store is unavailable: ${advice}`, { cause });
  }
}
