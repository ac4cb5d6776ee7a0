import type { Limits } from '../../aggregates/limits.ts';
import type { Trust } from '../trust.ts';
import type { Loopback } from './loopback.ts';

/** What stands between a peer's words and the log. */
export type Intake = { limits: Limits; hideSecrets(text: string): string };

export type ClientDependencies = Trust &
  Intake & {
    loopback: Loopback;
    /** Where other machines reach this server. Without it they are polled. */
    callbackBaseUrl?: string;
  };
