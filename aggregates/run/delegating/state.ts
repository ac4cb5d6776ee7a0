import { OrderedMap, Map as PersistentMap } from 'immutable';
import { NOTHING_SPENT, type Spending } from '../../cost.ts';
import type { PeerAnswer, Route } from '../../delegation/events.ts';
import type { Json } from '../../json.ts';
import type { SpendingReport } from './events.ts';

/** What a run must tell one of its delegations. Errands are done in order, and before the run ends. */
export type Errand = Readonly<
  { delegationId: string } & (
    | { type: 'request'; path: string; route: Route; input: Json; requestTimeoutMs: number; expiresAt: string }
    | { type: 'answer'; answer: PeerAnswer }
    | { type: 'cancel'; reason: string }
  )
>;

/** `paths` are the steps that wait for it, of which the first made it. A group that is decided waits for none. */
export type OpenDelegation = Readonly<{ paths: readonly string[]; revision: number }>;

export type Delegating = Readonly<{
  /** How many it has made. Their ids follow from this, so that an erased run still finds them all. */
  count: number;
  open: PersistentMap<string, OpenDelegation>;
  errands: OrderedMap<number, Errand>;
  errandCount: number;
  /** Of each delegation to a local agent: the step that made it, and the latest report. */
  children: PersistentMap<string, SpendingReport & { path: string }>;
  /** The sum of those reports, and how many are not final. */
  spent: Spending;
  unreported: number;
}>;

export const NOT_DELEGATING: Delegating = {
  count: 0,
  open: PersistentMap(),
  errands: OrderedMap(),
  errandCount: 0,
  children: PersistentMap(),
  spent: NOTHING_SPENT,
  unreported: 0,
};
