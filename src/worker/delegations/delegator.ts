import { due } from '../../../aggregates/delegation/due.ts';
import type { Delegation } from '../../../aggregates/delegation/state.ts';
import { informParent } from '../../../commands/delegations/inform-parent.ts';
import { purgeDelegation } from '../../../commands/delegations/purge.ts';
import { aboutDelegation } from '../../../projections/log-fields.ts';
import { Alarms } from '../alarms.ts';
import { OneAtATime } from '../one-at-a-time.ts';
import { type ExchangeHost, Exchanges } from './exchanges.ts';

/** Short, because thousands of delegations may each have a poll ahead. The scan of the index finds the later ones. */
const ALARM_HORIZON_MS = 2000;

type DelegatorHost = Omit<ExchangeHost, 'lookAt'> & {
  /** Aborts once the worker begins to stop. */
  draining: AbortSignal;
  mayTakeFrom(workerId: string | null): boolean;
  /** Comes before each request about the delegation. */
  willAsk(delegation: Delegation): void;
};

/** Performs what delegations are owed: requests to the peer, the deadline, word to the parent, and erasure. */
export class Delegator {
  private readonly chores: OneAtATime;
  private readonly alarms: Alarms;
  private readonly exchanges: Exchanges;

  constructor(private readonly host: DelegatorHost) {
    const { surroundings, stopped } = host;
    this.chores = new OneAtATime(surroundings, stopped);
    this.alarms = new Alarms(surroundings.context, ALARM_HORIZON_MS, (id) => void this.lookAt(id));
    this.exchanges = new Exchanges({ ...host, lookAt: (id) => this.lookAt(id) });
  }

  start(): void {
    this.host.surroundings.context.delegations.observe({
      // The record of a request then shares its append with what made it due.
      decided: (delegation) => {
        this.exchangeIfDue(delegation);
        return false;
      },
      committed: (delegation) => this.consider(delegation),
    });
  }

  lookAt(id: string): Promise<void> {
    const { delegations } = this.host.surroundings.context;
    return this.chores.do(`look ${id}`, async () => this.consider(await delegations.load(id)), { delegationId: id });
  }

  finishRequests(): Promise<void> {
    return this.exchanges.finish();
  }

  async finish(): Promise<void> {
    await this.finishRequests();
    await this.chores.finish();
  }

  cancelAlarms(): void {
    this.alarms.cancelAll();
  }

  private consider(delegation: Delegation): void {
    if (this.host.stopped.aborted) return;
    const { context } = this.host.surroundings;
    const { id } = delegation;
    const { inform, exchange, expiresAt, purgeBefore } = due(delegation) ?? {};
    const now = context.clock.now();
    const owe = (chore: string, work: () => Promise<void>) =>
      this.chores.do(`${chore} ${id}`, work, aboutDelegation(delegation));
    if (inform) owe('inform', () => informParent(context, delegation));
    if (purgeBefore !== undefined) owe('purge', () => purgeDelegation(context, delegation, purgeBefore));
    if (expiresAt !== undefined && expiresAt <= now) {
      owe('expire', async () => void (await context.delegations.send(id, { type: 'ExpireDelegation' })));
    }
    this.exchangeIfDue(delegation);
    const ahead = [exchange?.at, expiresAt].filter((at) => at !== undefined && at > now);
    this.alarms.reset(id, ahead.sort()[0]);
  }

  private exchangeIfDue(delegation: Delegation): void {
    const { surroundings, draining, mayTakeFrom, willAsk } = this.host;
    const { exchange, expiresAt } = due(delegation) ?? {};
    const now = surroundings.context.clock.now();
    if (!exchange || exchange.at > now || (expiresAt !== undefined && expiresAt <= now)) return;
    if (draining.aborted || this.exchanges.has(delegation.id) || !mayTakeFrom(exchange.claimedBy)) return;
    willAsk(delegation);
    this.exchanges.begin(delegation);
  }
}
