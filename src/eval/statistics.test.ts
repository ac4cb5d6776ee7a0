import fc from 'fast-check';
import { expect, test } from 'vitest';
import { estimateChange, estimateScore } from './statistics.ts';

const repeated = (...counts) => counts.flatMap(([count, value]) => Array(count).fill(value));
const near = (estimate) => Object.values(estimate).map((value) => Number(value.toFixed(3)));

test('few cases claim little, and none claim nothing', () => {
  // 7/9 ± 1.96 √(7/9 · 2/9 / 9), and 0 ± 1.96 √2 / 7.
  expect(near(estimateScore(repeated([5, 1])))).toEqual([1, 0.506, 1]);
  expect(near(estimateChange(repeated([5, 0])))).toEqual([0, -0.396, 0.396]);
  expect([estimateScore([]), estimateChange([])]).toEqual([null, null]);
});

test('pairing shows a gain that the two scores alone leave in doubt', () => {
  const [baseline, candidate] = [repeated([50, 1], [50, 0]), repeated([60, 1], [40, 0])];
  expect(estimateScore(candidate).low).toBeLessThan(estimateScore(baseline).high);
  expect(estimateChange(candidate.map((score, at) => score - baseline[at])).low).toBeGreaterThan(0.03);
});

const draws = fc.sample(fc.noBias(fc.nat(999_999)), { seed: 1, numRuns: 60_000 }).map((draw) => draw / 1e6);

test.each([
  ['a pass rate', estimateScore, 0.9, (draw) => Number(draw < 0.9)],
  ['a graded score', estimateScore, 1 / 3, (draw) => draw ** 2],
  ['a change', estimateChange, 0.1, (draw) => (draw < 0.15 ? 1 : draw < 0.2 ? -1 : 0)],
])('the interval of %s holds the truth about 95 times in 100', (_name, estimate, truth, scoreAt) => {
  for (const cases of [10, 60]) {
    const trials = Array.from({ length: 1000 }, (_none, at) =>
      estimate(draws.slice(at * cases, (at + 1) * cases).map(scoreAt)),
    );
    expect(trials.filter(({ low, high }) => low <= truth && truth <= high).length).toBeGreaterThan(910);
  }
});
