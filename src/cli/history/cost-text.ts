import { moneyText } from '../../../aggregates/cost.ts';

/** A total with an unknown part is only a lower bound. */
export function costText(costUsd: number | null, knownCostUsd = 0): string {
  if (costUsd !== null) return moneyText(costUsd);
  return knownCostUsd > 0 ? `at least ${moneyText(knownCostUsd)}` : 'unknown';
}
