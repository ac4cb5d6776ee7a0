import { dollarsOf, moneyText, nanosOf, type Spending } from '../cost.ts';
import type { Definition } from '../definition/definition.ts';
import type { Allowance, Failure } from './events.ts';
import { nodeAt } from './nodes.ts';
import { treeSpending } from './spending.ts';
import { pathsAbove, type Run } from './state.ts';

type Budget = { limit: Allowance; spent: Spending; isInherited?: true };

/** Those of the loop at the path and of the loops around it, and what the agent that asked had left of its own. */
function* budgetsOver(run: Run, definition: Definition, path: string): Generator<Budget> {
  for (const each of [path, ...pathsAbove(path)]) {
    const step = run.steps.get(each);
    // A sub-agent spends its parent's budget.
    if (!step?.loop || step.call) continue;
    const node = nodeAt(run, definition, each);
    const budget = node?.type === 'agent_loop' ? node.config.budget : undefined;
    if (!budget) continue;
    const costNanos = budget.usd === undefined ? undefined : nanosOf(budget.usd);
    yield { limit: { tokens: budget.tokens, costNanos }, spent: step.loop.spent };
  }
  const { allowance } = run.origin;
  if (allowance) yield { limit: allowance, spent: treeSpending(run), isInherited: true };
}

const money = (nanos: number): string => moneyText(dollarsOf(nanos));

function excessOf({ limit: { tokens, costNanos }, spent, isInherited }: Budget): Failure | undefined {
  const limitIs = isInherited ? 'the agent that asked it had a budget left of' : 'its budget is';
  const used = spent.inputTokens + spent.outputTokens;
  if (tokens !== undefined && used >= tokens) {
    return {
      code: 'token_budget',
      message: `The agent has used ${used} tokens, and ${limitIs} ${tokens} (budget.tokens).`,
    };
  }
  if (costNanos === undefined) return undefined;
  if (spent.costNanos >= costNanos) {
    const message = `The agent has spent ${money(spent.costNanos)}, and ${limitIs} ${money(costNanos)} (budget.usd).`;
    return { code: 'cost_budget', message };
  }
  if (spent.unpricedAnswers === 0) return undefined;
  const advice = "Give the model's price in the app's prices, and check that its provider reports usage.";
  return {
    code: 'cost_unknown',
    message: `budget.usd cannot be kept, because a model call's cost is unknown. ${advice}`,
  };
}

/** Why the loop at the path may spend no more, if so. */
export function overBudget(run: Run, definition: Definition, path: string): Failure | undefined {
  for (const budget of budgetsOver(run, definition, path)) {
    const excess = excessOf(budget);
    if (excess) return excess;
  }
  return undefined;
}

const least = (known: number | undefined, limit: number | undefined, used: number): number | undefined =>
  limit === undefined ? known : Math.min(known ?? limit, Math.max(limit - used, 0));

/** What a local child may spend: the least that is left of the budgets over its step. */
export function allowanceFor(run: Run, definition: Definition, delegationId: string): Allowance | undefined {
  const child = run.delegating.children.get(delegationId);
  let left: Allowance | undefined;
  for (const { limit, spent } of child ? budgetsOver(run, definition, child.path) : []) {
    left = {
      tokens: least(left?.tokens, limit.tokens, spent.inputTokens + spent.outputTokens),
      costNanos: least(left?.costNanos, limit.costNanos, spent.costNanos),
    };
  }
  return left;
}
