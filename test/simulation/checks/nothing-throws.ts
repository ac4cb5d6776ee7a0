import { StoreUnavailable } from '../../../commands/ports.ts';
import { isAboutUnreadable } from './bad-run.ts';
import type { MakeCheck } from './check.ts';

export const NOTHING_THROWS = 'Nothing throws but the store';

/** A worker survives its own bugs by logging them, and so would hide them from the other checks. */
export const nothingThrows: MakeCheck = (_world, insist) => ({
  loggedError(message, error) {
    const isExpected = error instanceof StoreUnavailable || isAboutUnreadable(error);
    if (!isExpected) insist(false, `${message} ${(error as Error | undefined)?.stack ?? ''}`);
  },
});
