import { expect, test } from 'vitest';
import { timeScaleOf } from './time-scale.ts';

const DAY_MS = 86_400_000;
const time = (ms) => new Date(ms).toISOString();
const step = (step_type, created, started, finished) => ({
  step_type,
  created_at: time(created),
  started_at: time(started),
  finished_at: time(finished),
});

test("a day's wait for an approval leaves most of the width to the work around it", () => {
  const to = DAY_MS + 2000;
  const steps = [step('agent_loop', 0, 0, to), step('model', 0, 0, 1000), step('tool', 1000, DAY_MS + 1000, to)];
  const { at, folded } = timeScaleOf(steps, { from: 0, to });
  expect(folded).toEqual([{ from: 1000, to: DAY_MS + 1000 }]);
  expect([0, 1000, DAY_MS + 1000, to].map(at)).toEqual([0, 0.4, 0.6, 1]);
});

test('a slow tool is work, and keeps its length', () => {
  const steps = [step('model', 0, 0, 1000), step('tool', 1000, 1000, 100_000)];
  expect(timeScaleOf(steps, { from: 0, to: 100_000 }).at(1000)).toBe(0.01);
});
