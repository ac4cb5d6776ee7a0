import { addSpending, isWhole, NOTHING_SPENT, type Spending } from '../cost.ts';
import { addUsage } from '../message.ts';
import { changed } from './changed.ts';
import type { AttemptFacts } from './events.ts';
import { pathsAbove, type Run, stepAt } from './state.ts';

const CUT_OFF: Spending = { ...NOTHING_SPENT, unknownUsages: 1, unknownCosts: 1 };

/** Of an attempt at a model turn that has ended. With no call on record it sent none, unless it was cut off. */
export function spendingOf({ status, modelCall, startedAt }: AttemptFacts): Spending {
  if (!modelCall) {
    return startedAt !== undefined && (status === 'interrupted' || status === 'cancelled') ? CUT_OFF : NOTHING_SPENT;
  }
  const { usage, costNanos, finishReason } = modelCall;
  const isUnknown = costNanos === undefined;
  return {
    inputTokens: usage.inputTokens ?? 0,
    outputTokens: usage.outputTokens ?? 0,
    costNanos: costNanos ?? 0,
    unknownUsages: Number(isUnknown && !isWhole(usage)),
    unknownCosts: Number(isUnknown),
    unpricedAnswers: Number(isUnknown && finishReason !== undefined),
  };
}

/** A loop's spending includes that of all within it: sub-agents, the flows that it calls, and local agents. */
export function chargeLoops(run: Run, path: string, spent: Spending): Run['steps'] {
  let { steps } = run;
  for (const above of pathsAbove(path)) {
    const step = steps.get(above);
    if (step?.loop)
      steps = steps.set(above, { ...step, loop: { ...step.loop, spent: addSpending(step.loop.spent, spent) } });
  }
  return steps;
}

/** Counts the end of the step's attempt. The step is still as it was before that. */
export function spend(run: Run, path: string, { status, modelCall }: Pick<AttemptFacts, 'status' | 'modelCall'>): Run {
  const step = stepAt(run, path);
  if (step.kind !== 'model') return run;
  const spent = spendingOf({ status, modelCall, startedAt: step.status === 'running' ? step.startedAt : undefined });
  return changed(run, {
    steps: chargeLoops(run, path, spent),
    usage: modelCall ? addUsage(run.usage, modelCall.usage) : run.usage,
    spent: addSpending(run.spent, spent),
  });
}

/** Its own calls, and those that its local descendants have reported. */
export const treeSpending = ({ spent, delegating }: Run): Spending => addSpending(spent, delegating.spent);
