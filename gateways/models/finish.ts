import type { LanguageModelV2Usage, LanguageModelV3Usage } from '@ai-sdk/provider';
import type { Usage } from '../../aggregates/message.ts';
import type { StreamPart } from './reply.ts';

type Finish = Extract<StreamPart, { type: 'finish' }>;

/** How Mistral, OpenRouter and DeepSeek say that they gave up half way. The package calls these `other`. */
const GAVE_UP = [undefined, 'error', 'aborted', 'insufficient_system_resource'];

/** Undefined when the model did not finish: providers close a stream that ended early with a finish part too. */
export function finishReasonOf({ finishReason }: Finish): string | undefined {
  if (typeof finishReason === 'string') return ['error', 'unknown'].includes(finishReason) ? undefined : finishReason;
  const { unified, raw } = finishReason;
  return unified === 'error' || (unified === 'other' && GAVE_UP.includes(raw)) ? undefined : unified;
}

/** Provider packages write 0 for a count that the server left out, so a zero is recorded as unknown. */
export function usageOf({ usage }: Finish): Usage {
  const counts = Object.entries(countsOf(usage));
  return Object.fromEntries(counts.filter(([, count]) => Number.isSafeInteger(count) && count > 0));
}

function countsOf(usage: Finish['usage'] | undefined): Usage {
  const { inputTokens: input, outputTokens: output } = usage ?? {};
  if (typeof input === 'object' || typeof output === 'object') {
    const nested = usage as LanguageModelV3Usage;
    return {
      inputTokens: nested.inputTokens?.total,
      outputTokens: nested.outputTokens?.total,
      reasoningTokens: nested.outputTokens?.reasoning,
      cacheReadTokens: nested.inputTokens?.cacheRead,
      cacheWriteTokens: nested.inputTokens?.cacheWrite,
    };
  }
  const flat = usage as LanguageModelV2Usage | undefined;
  return {
    inputTokens: input,
    outputTokens: output,
    reasoningTokens: flat?.reasoningTokens,
    cacheReadTokens: flat?.cachedInputTokens,
  };
}
