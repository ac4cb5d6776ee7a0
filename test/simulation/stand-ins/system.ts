import { randomBytes, randomUUID } from 'node:crypto';
import type { Ids } from '../../../commands/ports.ts';

export { systemClock, systemTimers } from '../../../src/adapters/system.ts';

/** The real ones come from a pool, which would carry one seed's bytes into the next. */
export const randomIds: Ids = {
  uuid: () => randomUUID(),
  hex: (length) =>
    randomBytes(Math.ceil(length / 2))
      .toString('hex')
      .slice(0, length),
};
