import type { ExchangeResult } from '../../../aggregates/delegation/commands.ts';
import type { ExchangeKind } from '../../../aggregates/delegation/events.ts';
import type { Delegation } from '../../../aggregates/delegation/state.ts';
import type { Peers } from '../../../commands/delegations/peers.ts';
import { aboutDelegation, withFields } from '../../../projections/log-fields.ts';
import type { Surroundings } from '../surroundings.ts';
import { persistently } from '../waiting.ts';

/** For each agent, so that one that hangs holds up no request to another. */
const EXCHANGES_AT_ONCE = 64;
/** Delegations beyond this wait in the index instead of in memory. */
const MAX_IN_LINE = 10_000;

type Line = { busy: number; waiting: Set<string> };

export type ExchangeHost = {
  surroundings: Surroundings;
  peers: Peers;
  workerId: string;
  stopped: AbortSignal;
  /** Something may be owed to this delegation now. */
  lookAt(delegationId: string): Promise<void>;
};

/** This worker's requests to peers. Each is recorded before it is made, so that no two workers make one at once. */
export class Exchanges {
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly lines = new Map<string, Line>();

  constructor(private readonly host: ExchangeHost) {}

  has(delegationId: string): boolean {
    return this.underWay.has(delegationId);
  }

  /** Begins the next exchange, or puts the delegation in line for it. */
  begin(delegation: Delegation): void {
    const { id, request } = delegation;
    const line = this.lines.get(request.route.agentCode) ?? { busy: 0, waiting: new Set() };
    this.lines.set(request.route.agentCode, line);
    if (line.busy >= EXCHANGES_AT_ONCE) {
      if (line.waiting.size < MAX_IN_LINE) line.waiting.add(id);
      return;
    }
    line.waiting.delete(id);
    line.busy += 1;
    const leave = async (hasFailed: boolean): Promise<void> => {
      line.busy -= 1;
      this.underWay.delete(id);
      if (!hasFailed) void this.host.lookAt(id);
      for (const next of line.waiting) {
        if (line.busy >= EXCHANGES_AT_ONCE) return;
        line.waiting.delete(next);
        await this.host.lookAt(next);
      }
    };
    const done = this.perform(delegation).then(
      () => void leave(false),
      (err: unknown) => {
        const { surroundings, stopped } = this.host;
        if (!stopped.aborted)
          surroundings.logger.error({ err, ...aboutDelegation(delegation) }, 'A request to an agent was dropped.');
        void leave(true);
      },
    );
    this.underWay.set(id, done);
  }

  async finish(): Promise<void> {
    await Promise.all(this.underWay.values());
  }

  private async perform(delegation: Delegation): Promise<void> {
    const { id, exchanges, exchange } = delegation;
    const { surroundings, workerId, stopped } = this.host;
    const { delegations, timers } = surroundings.context;
    const patience = { timers, logger: withFields(surroundings.logger, aboutDelegation(delegation)), signal: stopped };
    const [number, from] = [exchanges + 1, exchange?.workerId ?? null];
    const begun = await persistently(patience, () =>
      delegations.send(id, { type: 'BeginExchange', number, workerId, from }),
    );
    const state = begun.ok ? begun.value.state : undefined;
    if (state?.exchanges !== number || state.exchange?.workerId !== workerId) return;
    const result = await this.ask(state, state.exchange.kind);
    await persistently(patience, () => delegations.send(id, { type: 'EndExchange', number, result }));
  }

  private async ask(delegation: Delegation, kind: ExchangeKind): Promise<ExchangeResult> {
    const { surroundings, peers, stopped } = this.host;
    const { timers } = surroundings.context;
    const timeUp = new AbortController();
    const abort = (): void => timeUp.abort();
    const cancelTimer = timers.after(delegation.request.requestTimeoutMs, abort);
    stopped.addEventListener('abort', abort);
    try {
      const result = await peers.exchange(delegation, kind, timeUp.signal);
      return 'error' in result ? { ...result, error: surroundings.hideSecrets(result.error) } : result;
    } finally {
      cancelTimer();
      stopped.removeEventListener('abort', abort);
    }
  }
}
