import {
  type AGUIEvent,
  type Interrupt as AguiInterrupt,
  EventType,
  type RunFinishedEvent,
  type TokenUsage,
} from '@ag-ui/core';
import { addUsage, type Usage } from '../../aggregates/message.ts';
import type { ModelCall } from '../../aggregates/run/events.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { type Interrupt, openInterrupts } from '../../projections/views.ts';
import { subAgentAsking } from './sub-agents.ts';

/** The ids that the client sent. They differ from the run's own after a resume. */
export type Names = { threadId: string; runId: string };

function usageOf(calls: readonly ModelCall[]): TokenUsage[] | undefined {
  const totals = new Map<string, { provider: string; model: string; usage: Usage }>();
  for (const { provider, model, usage } of calls) {
    const key = JSON.stringify([provider, model]);
    totals.set(key, { provider, model, usage: addUsage(totals.get(key)?.usage ?? {}, usage) });
  }
  if (totals.size === 0) return undefined;
  return [...totals.values()].map(({ provider, model, usage: { cacheReadTokens, cacheWriteTokens, ...usage } }) => ({
    provider,
    model,
    ...usage,
    totalTokens:
      usage.inputTokens === undefined || usage.outputTokens === undefined
        ? undefined
        : usage.inputTokens + usage.outputTokens,
    cachedInputTokens: cacheReadTokens,
    cacheWriteInputTokens: cacheWriteTokens,
  }));
}

/** A flow's question has the reason and the metadata that its node declares, and nothing else. */
const toAguiInterrupt = (
  run: Run,
  { question, askedBy, tool, input, proposedInput, approverScope, ...interrupt }: Interrupt,
): AguiInterrupt => ({
  ...interrupt,
  reason: question?.reason ?? interrupt.reason,
  subagentRunId: subAgentAsking(run, interrupt.id),
  metadata:
    tool === undefined ? question?.metadata : { runId: run.id, askedBy, tool, input, proposedInput, approverScope },
});

function outcomeOf(run: Run | undefined): RunFinishedEvent['outcome'] {
  if (run?.status === 'cancelled') return { type: 'cancelled' };
  const open = run ? openInterrupts(run) : [];
  const forPeople = open.filter(({ reason }) => reason !== 'frontend_tool');
  if (run && forPeople.length > 0) {
    return { type: 'interrupt', interrupts: forPeople.map((interrupt) => toAguiInterrupt(run, interrupt)) };
  }
  return {
    type: 'success',
    pendingToolCallIds: open.length > 0 ? open.flatMap(({ toolCallId }) => toolCallId ?? []) : undefined,
  };
}

/** The one event that ends a stream. `calls` are the model calls that the stream showed. */
export function endingOf(names: Names, run: Run | undefined, calls: readonly ModelCall[]): AGUIEvent {
  const usage = usageOf(calls);
  if (run?.status === 'failed' && run.outcome?.error) return { type: EventType.RUN_ERROR, ...run.outcome.error, usage };
  // The protocol has no null result.
  const result = run?.outcome?.output ?? undefined;
  return { type: EventType.RUN_FINISHED, ...names, outcome: outcomeOf(run), result, usage };
}
