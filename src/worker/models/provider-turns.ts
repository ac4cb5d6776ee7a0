import type { ModelRequest } from '../../../aggregates/model-request.ts';
import { pathsAbove, type Run, type Step } from '../../../aggregates/run/state.ts';
import type { Context } from '../../../commands/context.ts';
import { accountOf, type Quota } from '../../../gateways/models/quotas.ts';
import { BYTES_PER_TOKEN, tokensOf } from '../../../projections/memory/size.ts';
import { isConversation } from '../backlog.ts';
import { sleep } from '../waiting.ts';
import type { ModelHealth } from './model-health.ts';
import { type Admission, ProviderGate, SHORT_WAIT_MS } from './provider-gate.ts';

type Turn = { run: Run; step: Step; request: ModelRequest; stop: AbortSignal };

const estimateOf = ({ messages, ...rest }: ModelRequest): number =>
  tokensOf(messages, Infinity) + Math.ceil(Buffer.byteLength(JSON.stringify(rest)) / BYTES_PER_TOKEN);

/** Makes model calls wait their turn at their provider. */
export class ProviderTurns {
  private readonly gates = new Map<string, ProviderGate>();

  constructor(
    private readonly context: Context,
    private readonly quotas: ReadonlyMap<string, Quota>,
    readonly health: ModelHealth,
  ) {}

  gateOf(provider: string): ProviderGate {
    const account = accountOf(provider);
    const gate = this.gates.get(account) ?? new ProviderGate(this.context.clock, this.quotas.get(account));
    this.gates.set(account, gate);
    return gate;
  }

  /** Resolves when the call may go, or at once with a wait that is too long to spend here. */
  async admit(gate: ProviderGate, { run, step, request, stop }: Turn): Promise<Admission> {
    const asker = {
      key: `${run.id} ${step.path}`,
      tokens: gate.quota?.tokens ? estimateOf(request) : 0,
      isConversation: await this.keepsPersonWaiting(run, step),
    };
    while (!stop.aborted) {
      const admission = gate.ask(asker);
      if (admission.waitMs === undefined || admission.waitMs > SHORT_WAIT_MS) return admission;
      await sleep(this.context.timers, admission.waitMs, stop);
    }
    return {};
  }

  /** For batch work that is no step of a run, and so spends all of its wait here. */
  async admitAside(
    gate: ProviderGate,
    request: ModelRequest,
    stop: AbortSignal,
  ): Promise<{ used?(tokens: number): void }> {
    const asker = { key: this.context.ids.uuid(), tokens: estimateOf(request), isConversation: false };
    while (!gate.isOpen && !stop.aborted) {
      const admission = gate.ask(asker);
      if (admission.waitMs === undefined) return admission;
      await sleep(this.context.timers, admission.waitMs, stop);
    }
    return {};
  }

  /** A map is batch work wherever it is, and an agent that a conversation has delegated to is not. */
  private async keepsPersonWaiting(run: Run, step: Step): Promise<boolean> {
    if ([...pathsAbove(step.path)].some((path) => run.steps.get(path)?.kind === 'map')) return false;
    let above = run;
    for (const _hop of run.origin.delegatedBy?.chain ?? []) {
      const parentId = above.origin.delegatedBy?.runId;
      if (isConversation(above) || parentId === undefined) break;
      above = await this.context.runs.loadAtLeast(parentId, 1).catch(() => above);
    }
    return isConversation(above);
  }
}
