import type { ExchangeResult } from '../../aggregates/delegation/commands.ts';
import type { ExchangeKind } from '../../aggregates/delegation/events.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';

/** How the worker reaches other agents. */
export interface Peers {
  /**
   * Makes one request about the delegation's task. An `answer` carries the first of its unsent answers. Whatever the
   * peer or the network does is a result, and is never thrown. The signal aborts when the request's time is up.
   */
  exchange(delegation: Delegation, kind: ExchangeKind, signal: AbortSignal): Promise<ExchangeResult>;
}
