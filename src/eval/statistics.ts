/** A mean, and the interval that holds the true mean 95 times in 100. */
export type Estimate = { mean: number; low: number; high: number };

const Z_95 = 1.96;

export const sumOf = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);

const meanOf = (values: readonly number[]): number => sumOf(values) / values.length;

/**
 * The normal interval, after adding imagined cases at both ends of the range. Without them, five perfect scores would
 * claim certainty. For scores of 0 and 1 these are the intervals of Agresti and Coull, and of Bonett and Price.
 */
function estimate(values: readonly number[], imagined: readonly number[]): Estimate | null {
  if (values.length === 0) return null;
  const padded = [...values, ...imagined];
  const [mean, centre] = [meanOf(values), meanOf(padded)];
  const margin = Z_95 * Math.sqrt(meanOf(padded.map((value) => (value - centre) ** 2)) / padded.length);
  return { mean, low: Math.max(centre - margin, Math.min(...imagined)), high: Math.min(centre + margin, 1) };
}

export const estimateScore = (scores: readonly number[]): Estimate | null => estimate(scores, [0, 0, 1, 1]);

/** From each case's own change, so that how hard the cases are cancels out. */
export const estimateChange = (changes: readonly number[]): Estimate | null => estimate(changes, [-1, 1]);
