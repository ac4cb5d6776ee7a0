import type { Keys } from './identity/keys.ts';
import type { Signatures } from './identity/signatures.ts';
import type { Outbound } from './outbound/outbound.ts';

/** What it takes to call other machines, and to know which one is calling. */
export type Trust = { outbound: Outbound; keys: Keys; signatures: Signatures; agentTimeoutMs?: number };
