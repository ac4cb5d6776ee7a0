import type { OpenBodies } from './open-bodies.ts';
import type { LimitRate } from './rate-limits.ts';

/** What keeps one caller, or all of them together, from taking more than a server has. */
export type Governor = { limitRate: LimitRate; bodies: OpenBodies };
