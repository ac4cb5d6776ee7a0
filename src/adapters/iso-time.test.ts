import { expect, test } from 'vitest';
import { isoTime } from './iso-time.ts';

test('a time is written as toISOString writes it, across minutes, before 1970 and in long years', () => {
  const times = [0, 1.8e12, -1e14, 8e15].flatMap((ms) => [-1, 0, 7, 999, 1000, 59_999, 60_000, 5].map((by) => ms + by));
  expect(times.map(isoTime)).toEqual(times.map((ms) => new Date(ms).toISOString()));
});
