import type { Usage } from './message.ts';

// Money is counted in nanos, whole billionths of a US dollar, so that every sum is exact.

const NANOS_PER_DOLLAR = 1e9;
const TOKENS_PER_PRICE = 1_000_000n;

export const nanosOf = (dollars: number): number => Math.round(dollars * NANOS_PER_DOLLAR);

export const dollarsOf = (nanos: number): number => nanos / NANOS_PER_DOLLAR;

/** With every digit that counts, and at least the cents. */
export const moneyText = (dollars: number): string => `$${dollars.toFixed(9).replace(/0{1,7}$/, '')}`;

/** US dollars for a million tokens. Cached tokens cost as `input`, and reasoning as `output`, unless they are named. */
export type Price = { input: number; output: number; cacheRead?: number; cacheWrite?: number; reasoning?: number };

/** What a model call cost, and at which price. Without `costNanos` nobody knows. It is 0 for a call that is not billed. */
export type Charge = { price?: Price; costNanos?: number };

type WholeUsage = Usage & { inputTokens: number; outputTokens: number };

export const isWhole = (usage: Usage): usage is WholeUsage =>
  usage.inputTokens !== undefined && usage.outputTokens !== undefined;

/** It is rounded once, to the nearest nano. */
export function costOf(usage: WholeUsage, price: Price): number {
  const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0, reasoningTokens = 0 } = usage;
  const classes = [
    [inputTokens - cacheReadTokens - cacheWriteTokens, price.input],
    [cacheReadTokens, price.cacheRead ?? price.input],
    [cacheWriteTokens, price.cacheWrite ?? price.input],
    [outputTokens - reasoningTokens, price.output],
    [reasoningTokens, price.reasoning ?? price.output],
  ] as const;
  // Some providers leave a part out of the whole that should hold it.
  const total = classes.reduce((sum, [tokens, rate]) => sum + BigInt(Math.max(tokens, 0)) * BigInt(nanosOf(rate)), 0n);
  return Number((total + TOKENS_PER_PRICE / 2n) / TOKENS_PER_PRICE);
}

/** The sums of what is known of some model calls, and how many of those calls are missing from them. */
export type Spending = Readonly<{
  inputTokens: number;
  outputTokens: number;
  costNanos: number;
  unknownUsages: number;
  unknownCosts: number;
  /** Those of the unknown costs that no accident explains: the model answered in full. */
  unpricedAnswers: number;
}>;

export const NOTHING_SPENT: Spending = {
  inputTokens: 0,
  outputTokens: 0,
  costNanos: 0,
  unknownUsages: 0,
  unknownCosts: 0,
  unpricedAnswers: 0,
};

export const addSpending = (total: Spending, more: Spending, sign: 1 | -1 = 1): Spending => ({
  inputTokens: total.inputTokens + sign * more.inputTokens,
  outputTokens: total.outputTokens + sign * more.outputTokens,
  costNanos: total.costNanos + sign * more.costNanos,
  unknownUsages: total.unknownUsages + sign * more.unknownUsages,
  unknownCosts: total.unknownCosts + sign * more.unknownCosts,
  unpricedAnswers: total.unpricedAnswers + sign * more.unpricedAnswers,
});
