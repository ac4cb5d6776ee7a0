import { addUsage, textOf } from '../../aggregates/message.ts';
import type { ModelRequest } from '../../aggregates/model-request.ts';
import type { Judging } from '../../aggregates/run/evaluation-events.ts';
import { backoffMs } from '../../aggregates/run/next/backoff.ts';
import { callModel } from '../../gateways/models/call-model.ts';
import type { ModelResult } from '../../gateways/models/contract.ts';
import type { ResolvedModel } from '../../gateways/models/providers.ts';
import type { ScorerContext } from '../authoring/evaluator.ts';
import type { ProviderTurns } from '../worker/models/provider-turns.ts';
import type { Surroundings } from '../worker/surroundings.ts';
import { sleep } from '../worker/waiting.ts';

const FIRST_RETRY_MS = 500;

/** One scorer's questions to models, and what they have used. They wait behind conversations, as batch work does. */
export class Questioning {
  judging: Judging | undefined;

  constructor(
    private readonly surroundings: Surroundings,
    private readonly turns: ProviderTurns,
    private readonly signal: AbortSignal,
  ) {}

  readonly ask: ScorerContext['ask'] = async ({ instructions = '', prompt, model }) => {
    const { catalog, context } = this.surroundings;
    const resolved = catalog.models.forJudge(model);
    if (!resolved.ok) throw new Error(resolved.refusal.message);
    const request: ModelRequest = {
      system: instructions,
      messages: [{ id: 'question', role: 'user', content: prompt }],
      tools: [],
    };
    for (let attempt = 1; ; attempt++) {
      const result = await this.attempt(resolved.value, request);
      if (result.ok) return textOf(result.parts);
      if (!result.retryable || attempt >= context.limits.modelAttempts) throw new Error(result.message);
      await sleep(context.timers, result.retryAfterMs ?? backoffMs(FIRST_RETRY_MS, attempt - 1), this.signal);
    }
  };

  private async attempt({ provider, model, load }: ResolvedModel, request: ModelRequest): Promise<ModelResult> {
    const { signal } = this;
    const gate = this.turns.gateOf(provider);
    const admission = await this.turns.admitAside(gate, request, signal);
    signal.throwIfAborted();
    const result = await callModel(await load(), request, { signal, onDelta: () => {}, nameCall: (id) => id });
    const { inputTokens, outputTokens = 0 } = result.usage;
    if (inputTokens !== undefined) admission.used?.(inputTokens + outputTokens);
    if (!result.ok && result.isThrottled) gate.throttled(result.retryAfterMs);
    const { catalog, context } = this.surroundings;
    const { usage, costNanos: before } = this.judging ?? { usage: {}, costNanos: 0 };
    const { costNanos: more } = catalog.prices.charge({ provider, model, ...result }, context.clock.now());
    const costNanos = before === undefined || more === undefined ? undefined : before + more;
    this.judging = { provider, model, usage: addUsage(usage, result.usage), costNanos };
    return result;
  }
}
