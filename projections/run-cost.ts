import { dollarsOf, type Spending } from '../aggregates/cost.ts';
import type { AttemptFacts } from '../aggregates/run/events.ts';
import { spendingOf, treeSpending } from '../aggregates/run/spending.ts';
import type { Run } from '../aggregates/run/state.ts';

/** A total is null if a part of it is unknown. Tokens are also null if no model was called. */
export type Totals = {
  inputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
  knownCostUsd: number;
};

function totalsOf(spent: Spending, lacksChild: boolean): Totals {
  const tokens = (count: number): number | null => (lacksChild || spent.unknownUsages > 0 ? null : count || null);
  const knownCostUsd = dollarsOf(spent.costNanos);
  return {
    inputTokens: tokens(spent.inputTokens),
    outputTokens: tokens(spent.outputTokens),
    costUsd: lacksChild || spent.unknownCosts > 0 ? null : knownCostUsd,
    knownCostUsd,
  };
}

/** Of an attempt at a model turn. Null if it is unknown, as it is until the attempt ends. */
export const attemptCostUsd = (attempt: AttemptFacts): number | null =>
  attempt.endedAt === undefined ? null : totalsOf(spendingOf(attempt), false).costUsd;

export const ownTotals = (run: Run): Totals => totalsOf(run.spent, false);

/** With its local descendants. They are unknown while one of those may still spend more. */
export const treeTotals = (run: Run): Totals => totalsOf(treeSpending(run), run.delegating.unreported > 0);
