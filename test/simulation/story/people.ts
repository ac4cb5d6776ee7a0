import type { Json } from '../../../aggregates/json.ts';
import type { Principal } from '../../../aggregates/principal.ts';
import type { Answer } from '../../../aggregates/run/commands.ts';
import type { EventOf } from '../../../aggregates/run/events.ts';
import { requestCancel } from '../../../commands/cancel-run.ts';
import { resumeRun } from '../../../commands/resume-run.ts';
import { startRun } from '../../../commands/start-run.ts';
import { unwrap } from '../../../src/library-requests.ts';
import type { RunRecord } from '../history.ts';
import type { Node } from '../machine/cluster.ts';
import type { World } from '../world.ts';
import { APPROVER_SCOPE, MAX_AMOUNT, type Payment } from './app.ts';
import type { Errand } from './errands.ts';
import type { Script } from './model.ts';
import { request } from './requests.ts';

const person = (id: string, role: string, ...scopes: string[]): Principal => ({
  id,
  roles: [role],
  scopes,
  attributes: {},
});

/** She holds the approvers' scope too, which must not let her approve her own requests. */
export const CUSTOMER = person('ada', 'member', APPROVER_SCOPE);
export const MANAGER = person('max', 'member', APPROVER_SCOPE);
const ADMIN = person('root', 'admin');

export const startOn = async ({ engine }: Node, errand: Errand): Promise<unknown> =>
  unwrap(await startRun(engine.context, { ...errand, principal: CUSTOMER }));

/** Those who start runs, cancel them and answer their questions, and what they remember having said. */
export class People {
  /** By the user's message. */
  readonly scripts = new Map<string, Script>();
  /** The amounts that the right person has approved, by tag. */
  readonly approved = new Map<string, number[]>();
  /** How often an admin has said that a call may run again, by tag. */
  readonly retries = new Map<string, number>();
  /** How many are still waiting for a node's answer. */
  busy = 0;
  areAway = false;

  constructor(private readonly world: World) {}

  async start(errand: Errand, cancelsAfterMs?: number): Promise<void> {
    const { world } = this;
    const { runId } = errand;
    world.trace(() => `starts ${runId}: ${JSON.stringify(errand)}`);
    if (!(await this.request((node) => startOn(node, errand)))) return;
    world.tell('acknowledged', { what: 'start', runId });
    if (cancelsAfterMs === undefined) return;
    await world.scheduler.sleep(cancelsAfterMs);
    await this.cancel(runId);
  }

  async cancel(runId: string): Promise<void> {
    this.world.trace(() => `cancels ${runId}`);
    if (await this.request(async ({ engine }) => unwrap(await requestCancel(engine.context, CUSTOMER, runId))))
      this.world.tell('acknowledged', { what: 'cancel', runId });
  }

  /** A child's question is answered at its parent, unless the parent has stopped waiting for the child. */
  notice(run: RunRecord, wait: EventOf<'WaitOpened'>): void {
    const { scheduler, dice, history } = this.world;
    if (this.areAway || (wait.reason !== 'tool_call' && wait.reason !== 'tool_outcome_unknown')) return;
    const look = (): void => {
      if (run.waits.get(wait.waitId)?.ended) return;
      if (history.openDelegations.has(run.created.delegatedBy?.delegationId ?? ''))
        scheduler.after(20_000, scheduler.outside, look);
      else void this.consider(run.id, wait);
    };
    scheduler.after(dice.between(10, dice.pick([1000, 6000, 6000, 25_000])), scheduler.outside, look);
  }

  private async request<Value>(work: (node: Node) => Promise<Value>): Promise<Value | undefined> {
    this.busy += 1;
    const value = await request(this.world, work);
    this.busy -= 1;
    return value;
  }

  private async consider(runId: string, { waitId, reason, approverScope }: EventOf<'WaitOpened'>): Promise<void> {
    const shown = await this.request(({ runtime }) => runtime.get(runId));
    const payment = shown?.interrupts.find(({ id }) => id === waitId)?.input as Payment | undefined;
    if (!payment) return;
    const answer = async (who: Principal, payload?: Json): Promise<void> => {
      const given: Answer = { waitId, resolution: payload === undefined ? 'cancelled' : 'resolved', payload };
      this.world.trace(() => `${who.id} answers about ${payment.tag}: ${JSON.stringify(payload ?? 'never mind')}`);
      if (await this.request(async ({ engine }) => unwrap(await resumeRun(engine.context, who, runId, [given]))))
        this.world.tell('acknowledged', { what: 'answer', runId, answer: given });
    };
    if (reason === 'tool_outcome_unknown') return answer(ADMIN, this.lookAtLedger(payment));
    const { dice } = this.world;
    const approver = approverScope ? MANAGER : CUSTOMER;
    if (approverScope && dice.chance(0.2)) await answer(CUSTOMER, { approved: true });
    if (dice.chance(0.1)) await answer(approver, { approved: true, input: { ...payment, amount: MAX_AMOUNT + 1 } });
    await answer(approver, this.decide(payment));
  }

  private decide({ tag, amount }: Payment): Json | undefined {
    const choice = this.world.dice.pick(['approve', 'approve', 'approve', 'edit', 'edit', 'deny', 'deny', 'withdraw']);
    if (choice === 'withdraw') return undefined;
    if (choice === 'deny') return { approved: false };
    const allowed = choice === 'edit' ? amount - 1 : amount;
    this.approved.set(tag, [...(this.approved.get(tag) ?? []), allowed]);
    return choice === 'edit' ? { approved: true, input: { tag, amount: allowed } } : { approved: true };
  }

  private lookAtLedger({ tag }: Payment): Json | undefined {
    const { dice, bank } = this.world;
    if (dice.chance(0.15)) return undefined;
    if (bank.ledger.some((entry) => entry.tag === tag)) return { action: 'done' };
    if (dice.chance(0.3)) return { action: 'failed' };
    this.retries.set(tag, (this.retries.get(tag) ?? 0) + 1);
    return { action: 'retry' };
  }
}
