import { digest } from '../../aggregates/digest.ts';
import { WIRE_NAME } from '../../aggregates/identifiers.ts';
import { callsOf, textOf } from '../../aggregates/message.ts';
import { catalogKeyOf } from '../../aggregates/run/catalog-key.ts';
import type { StepOutcome } from '../../aggregates/run/commands.ts';
import type { ModelCall } from '../../aggregates/run/events.ts';
import { configOf, loopAround } from '../../aggregates/run/next/loop-config.ts';
import type { Run, Step } from '../../aggregates/run/state.ts';
import type { Thread } from '../../aggregates/thread/state.ts';
import { callModel } from '../../gateways/models/call-model.ts';
import { MAX_SUMMARY_BYTES } from '../../projections/memory/compaction.ts';
import { modelRequestOf, requestDigestOf } from '../../projections/model-request.ts';
import { parseOutput } from './structured-output.ts';
import type { Surroundings } from './surroundings.ts';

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

/** One attempt at a model turn. `stop` aborts when the attempt is no longer wanted. */
export async function performModel(
  surroundings: Surroundings,
  run: Run,
  step: Step,
  thread: Thread | undefined,
  stop: AbortSignal,
): Promise<StepOutcome> {
  const { context, catalog, live, hideSecrets } = surroundings;
  const { limits, timers } = context;
  const { definitionChecksum } = run.origin;
  const definition = context.definitions.of(definitionChecksum);
  const loop = loopAround(run, step);
  const config = configOf(run, definition, loop);
  const resolved = catalog.modelFor(catalogKeyOf(run.origin), run.origin, config);
  if (!resolved.ok) return failed(resolved.refusal.message);

  const { provider, model, load } = resolved.value;
  const request = modelRequestOf(run, definition, step, thread);
  const languageModel = await load();
  const call = new AbortController();
  const abort = (): void => call.abort(stop.reason);
  if (stop.aborted) abort();
  stop.addEventListener('abort', abort);
  const tooSlow = `No answer within ${limits.modelTimeoutMs} ms (LIMIT_MODEL_TIMEOUT_MS).`;
  const cancelTimeout = timers.after(limits.modelTimeoutMs, () =>
    call.abort(new DOMException(tooSlow, 'TimeoutError')),
  );
  const result = await callModel(languageModel, request, {
    signal: call.signal,
    onDelta: (delta) => live.publish(run.id, { ...delta, path: step.path, attempt: step.attempt }),
    nameCall: callNamer(run, step, thread),
  }).finally(cancelTimeout);

  const modelCall = { provider, model, requestDigest: requestDigestOf(request), usage: result.usage };
  if (!result.ok) {
    const retry = result.retryable ? { afterMs: result.retryAfterMs } : undefined;
    const timedOut = call.signal.aborted && !stop.aborted;
    return {
      ...failed(timedOut ? `${tooSlow} Model: ${provider}/${model}.` : hideSecrets(result.message)),
      modelCall,
      retry,
    };
  }
  const { parts, finishReason } = result;
  if (step.summarizes !== undefined) return summaryOutcome(textOf(parts).trim(), { ...modelCall, finishReason });
  const calls = callsOf(parts).length;
  if (calls > limits.toolCallsPerTurn) {
    const limit = `at most ${limits.toolCallsPerTurn} are allowed (LIMIT_TOOL_CALLS_PER_TURN)`;
    return { ...failed(`The model asked for ${calls} tool calls at once, and ${limit}.`), modelCall };
  }
  const outcome: StepOutcome = { status: 'success', parts, modelCall: { ...modelCall, finishReason } };
  if (calls > 0 || !config.outputSchema) return outcome;
  const agent = catalog.find(catalogKeyOf(run.origin));
  const code = loop.kind === 'agent_loop' ? agent?.code : agent?.nodes.get(config.codeName ?? '');
  const schemas = { pinned: config.outputSchema, today: code?.output };
  return { ...outcome, ...(await parseOutput(surroundings, textOf(parts), schemas, stop)) };
}
