import { expect, test } from 'vitest';
import { momentOf } from './moment.ts';

const NOW = Date.parse('2026-03-14T12:00:00Z');

test.for([
  ['2026-03-04', '2026-03-04T00:00'],
  [' 2026/3/4 ', '2026-03-04T00:00'],
  ['2026-03-04  9:30', '2026-03-04T09:30'],
  ['2026-03-04t09:30:00.000z', '2026-03-04T09:30'],
  ['2026-03-04 09:30 utc', '2026-03-04T09:30'],
  ['2026-03-04T09:30:00+0100', '2026-03-04T08:30'],
  ['30m', '2026-03-14T11:30'],
  ['2 D ago', '2026-03-12T12:00'],
])('"%s" is %s', ([typed, iso]) => expect(momentOf('--since', typed, NOW)).toBe(`${iso}:00.000Z`));

test.for([
  ['03/04/2026', 'day or the month first'],
  ['2026-02-30', 'not a time'],
  ['2026-03-04 25:00', 'not a time'],
  ['1M', 'minutes or months'],
  ['30', 'not a time'],
  ['', 'not a time'],
])('"%s" is refused', ([typed, why]) => expect(() => momentOf('--since', typed, NOW)).toThrow(why));
