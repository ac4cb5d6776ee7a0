import type { AgentLoopConfig } from '../../../aggregates/definition/definition.ts';
import { digest } from '../../../aggregates/digest.ts';
import { WIRE_NAME } from '../../../aggregates/identifiers.ts';
import { callsOf, textOf } from '../../../aggregates/message.ts';
import type { ModelRequest } from '../../../aggregates/model-request.ts';
import { catalogKeyOf } from '../../../aggregates/run/catalog-key.ts';
import type { StepOutcome } from '../../../aggregates/run/commands.ts';
import type { ModelCall } from '../../../aggregates/run/events.ts';
import { configOf, loopAround } from '../../../aggregates/run/next/loop-config.ts';
import { modelInTurn } from '../../../aggregates/run/next/model-attempts.ts';
import type { Run, Step } from '../../../aggregates/run/state.ts';
import type { Thread } from '../../../aggregates/thread/state.ts';
import { callModel } from '../../../gateways/models/call-model.ts';
import type { ModelResult } from '../../../gateways/models/contract.ts';
import type { ResolvedModel } from '../../../gateways/models/providers.ts';
import { MAX_SUMMARY_BYTES } from '../../../projections/memory/compaction.ts';
import { modelRequestOf, requestDigestOf } from '../../../projections/model-request.ts';
import type { Surroundings } from '../surroundings.ts';
import type { Admission } from './provider-gate.ts';
import type { ProviderTurns } from './provider-turns.ts';
import { parseOutput } from './structured-output.ts';

const failed = (message: string): StepOutcome => ({ status: 'failed', error: { code: 'model_error', message } });

/** Some models number their calls from 0 in every reply, but clients and providers need an id to be used once. */
function callNamer(run: Run, step: Step, thread: Thread | undefined): (providersId: string) => string {
  let used: Set<string | undefined> | undefined;
  return (providersId) => {
    // Only the loop's own conversation matters, and a large map must not make each turn cost more.
    used ??= new Set(loopAround(run, step).children.map((path) => run.steps.get(path)?.call?.id));
    const isFree = WIRE_NAME.test(providersId) && !used.has(providersId) && !thread?.callIds.has(providersId);
    const id = isFree ? providersId : `call_${digest([run.id, step.path, step.attempt, used.size]).slice(0, 24)}`;
    used.add(id);
    return id;
  };
}

/** Half a summary would stand for the whole history for good, so it is not kept. */
function summaryOutcome(text: string, modelCall: ModelCall): StepOutcome {
  const isWhole = text !== '' && modelCall.finishReason !== 'length' && modelCall.finishReason !== 'content-filter';
  return isWhole && Buffer.byteLength(text) <= MAX_SUMMARY_BYTES
    ? { status: 'success', output: text, modelCall }
    : { ...failed(`The summary is empty, cut short or longer than ${MAX_SUMMARY_BYTES} bytes.`), modelCall };
}

/** `stop` aborts when the attempt is no longer wanted. */
type ModelTask = { run: Run; step: Step; thread: Thread | undefined; stop: AbortSignal };

const waitsItsTurn = (provider: string, afterMs: number): StepOutcome => ({
  status: 'failed',
  error: { code: 'rate_limited', message: `The call was not sent yet: it waits its turn at provider ${provider}.` },
  retry: { afterMs },
});

const passedOver = (provider: string, afterMs: number): StepOutcome => ({
  status: 'failed',
  error: {
    code: 'model_unavailable',
    message: `The call was not sent: provider ${provider} is failing, and at its limit.`,
  },
  retry: { afterMs },
});

/** One attempt at a model turn, with the model whose turn it is. */
export async function performModel(
  surroundings: Surroundings,
  turns: ProviderTurns,
  task: ModelTask,
): Promise<StepOutcome> {
  const { context, catalog } = surroundings;
  const { run, step, thread, stop } = task;
  const definition = context.definitions.of(run.origin.definitionChecksum);
  const config = configOf(run, definition, loopAround(run, step));
  const models = catalog.models.ofNode(catalogKeyOf(run.origin), run.origin, config);
  // Today's code may have a shorter list.
  const place = Math.min(modelInTurn(step), models.length - 1);
  const fallback = place + 1 < models.length ? place + 1 : undefined;
  const resolved = models[place];
  if (!resolved?.ok) return { ...failed(resolved?.refusal.message ?? 'The agent has no model.'), fallback };

  const { provider, model } = resolved.value;
  const request = modelRequestOf(run, definition, step, thread);
  const gate = turns.gateOf(provider);
  const admission: Admission = gate.isOpen ? {} : await turns.admit(gate, { run, step, request, stop });
  if (admission.waitMs !== undefined) {
    const isWorthWaiting = fallback === undefined || !turns.health.isFailing(resolved.value);
    return isWorthWaiting
      ? waitsItsTurn(provider, admission.waitMs)
      : { ...passedOver(provider, admission.waitMs), fallback };
  }

  const { result, isOutage } = await ask(surroundings, resolved.value, request, task);
  const { inputTokens, outputTokens = 0 } = result.usage;
  if (inputTokens !== undefined) admission.used?.(inputTokens + outputTokens);
  const charge = catalog.prices.charge({ provider, model, ...result }, context.clock.now());
  const modelCall = { provider, model, requestDigest: requestDigestOf(request), usage: result.usage, ...charge };
  if (result.ok) turns.health.answered(resolved.value);
  else if (!stop.aborted && (result.retryable || fallback !== undefined)) turns.health.failed(resolved.value, run);
  if (result.ok) return outcomeOfReply(surroundings, config, task, result, modelCall);
  if (result.isThrottled) gate.throttled(result.retryAfterMs);
  return {
    status: 'failed',
    error: { code: isOutage ? 'model_unavailable' : 'model_error', message: result.message },
    modelCall,
    retry: result.retryable ? { afterMs: result.retryAfterMs } : undefined,
    fallback,
  };
}

/** It is an outage if the failure may pass, and came before the model had written anything. */
async function ask(
  { context: { limits, timers }, live, hideSecrets, sawOutput }: Surroundings,
  { provider, model, load }: ResolvedModel,
  request: ModelRequest,
  { run, step, thread, stop }: ModelTask,
): Promise<{ result: ModelResult; isOutage: boolean }> {
  const languageModel = await load();
  const call = new AbortController();
  const abort = (): void => call.abort(stop.reason);
  if (stop.aborted) abort();
  stop.addEventListener('abort', abort);
  const tooSlow = `No answer within ${limits.modelTimeoutMs} ms (LIMIT_MODEL_TIMEOUT_MS).`;
  const cancelTimeout = timers.after(limits.modelTimeoutMs, () =>
    call.abort(new DOMException(tooSlow, 'TimeoutError')),
  );
  let hasWritten = false;
  const result = await callModel(languageModel, request, {
    signal: call.signal,
    onDelta: (delta) => {
      hasWritten = true;
      live.publish(run.id, { ...delta, path: step.path, attempt: step.attempt });
      sawOutput?.(run, step, delta);
    },
    nameCall: callNamer(run, step, thread),
  }).finally(cancelTimeout);
  if (result.ok) return { result, isOutage: false };
  const timedOut = call.signal.aborted && !stop.aborted;
  const message = timedOut ? `${tooSlow} Model: ${provider}/${model}.` : hideSecrets(result.message);
  return { result: { ...result, message }, isOutage: result.retryable && !hasWritten && !timedOut };
}

async function outcomeOfReply(
  surroundings: Surroundings,
  config: AgentLoopConfig,
  { run, step, stop }: ModelTask,
  { parts, finishReason }: Extract<ModelResult, { ok: true }>,
  modelCall: ModelCall,
): Promise<StepOutcome> {
  const {
    catalog,
    context: { limits },
  } = surroundings;
  if (step.summarizes !== undefined) return summaryOutcome(textOf(parts).trim(), { ...modelCall, finishReason });
  const calls = callsOf(parts).length;
  if (calls > limits.toolCallsPerTurn) {
    const limit = `at most ${limits.toolCallsPerTurn} are allowed (LIMIT_TOOL_CALLS_PER_TURN)`;
    return { ...failed(`The model asked for ${calls} tool calls at once, and ${limit}.`), modelCall };
  }
  const outcome: StepOutcome = { status: 'success', parts, modelCall: { ...modelCall, finishReason } };
  if (calls > 0 || !config.outputSchema) return outcome;
  const agent = catalog.find(catalogKeyOf(run.origin));
  const code = loopAround(run, step).kind === 'agent_loop' ? agent?.code : agent?.nodes.get(config.codeName ?? '');
  const schemas = { pinned: config.outputSchema, today: code?.output };
  return { ...outcome, ...(await parseOutput(surroundings, textOf(parts), schemas, stop)) };
}
