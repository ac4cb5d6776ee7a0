import { expect, test } from 'vitest';
import { Throttles } from './throttles.ts';

function throttled(tool) {
  let nowMs = 0;
  const throttles = new Throttles({ monotonicMs: () => nowMs });
  return {
    async at(...times) {
      const answers = [];
      for (nowMs of times)
        answers.push((await throttles.admit('t', tool))?.message.replace(/.*Try again in /, '') ?? 'yes');
      return answers;
    },
    report: (code) => throttles.report('t', tool, code ? { status: 'failed', error: { code } } : { status: 'success' }),
  };
}

test('a bucket gives its burst, refills evenly, and never holds more', async () => {
  const { at } = throttled({ rateLimit: { calls: 6, perMs: 60_000, burst: 2 } });
  expect(await at(0, 0, 0, 5000, 10_000, 10_000)).toEqual(['yes', 'yes', '10 s.', '5 s.', 'yes', '10 s.']);
  expect(await at(1e6, 1e6, 1e6)).toEqual(['yes', 'yes', '10 s.']);
});

test('a breaker opens on failures in a row, lets one trial through, and closes when one succeeds', async () => {
  const { at, report } = throttled({ breaker: { failures: 2, openMs: 10_000 } });
  for (const code of ['tool_error', undefined, 'timeout', 'cancelled']) report(code);
  expect(await at(0)).toEqual(['yes']);
  report('tool_error');
  expect(await at(4000, 10_000, 11_000)).toEqual(['6 s.', 'yes', '9 s.']);
  report('tool_error');
  // The trial at 21 s never reports.
  expect(await at(20_000, 21_000, 31_000)).toEqual(['1 s.', 'yes', 'yes']);
  report();
  expect(await at(31_000, 31_000)).toEqual(['yes', 'yes']);
});
