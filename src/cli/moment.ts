import { z } from 'zod';
import { Mistake } from './exit.ts';

const UNIT_MS: Record<string, number> = { S: 1000, M: 60_000, H: 3_600_000, D: 86_400_000, W: 604_800_000 };
const AGO = /^(\d{1,4}) ?([SMHDW])(?: AGO)?$/;
const DATE =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ](\d\d?):(\d\d)(:\d\d(?:\.\d+)?)?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d))?$/;
const YEAR_LAST = /^\d\d?[-/.]\d\d?[-/.]\d/;

const two = (digits = ''): string => digits.padStart(2, '0');

/** A time as a person types it after a flag. Without an offset it is UTC, as every time that refold shows is. */
export function momentOf(flag: string, typed: string, nowMs = Date.now()): string {
  const text = typed.trim().replace(/\s+/g, ' ').toUpperCase();
  const [, count, unit = ''] = AGO.exec(text) ?? [];
  if (count && unit === 'M' && typed.includes('M')) {
    throw new Mistake(
      `${flag} "${typed}" could be minutes or months. Give ${count}m for minutes, or days such as 30d.`,
    );
  }
  if (count) return new Date(nowMs - Number(count) * (UNIT_MS[unit] ?? 0)).toISOString();
  const [, year, month, day, hour, minute, second = ':00', hours, minutes] = DATE.exec(text) ?? [];
  const offset = hours ? `${hours}:${minutes}` : 'Z';
  const iso = `${year}-${two(month)}-${two(day)}T${two(hour)}:${two(minute)}${second}${offset}`;
  if (z.iso.datetime({ offset: true }).safeParse(iso).success) return new Date(iso).toISOString();
  const why = YEAR_LAST.test(text) ? 'could have the day or the month first' : 'is not a time';
  throw new Mistake(
    `${flag} "${typed}" ${why}. Give 2026-03-14, "2026-03-14 09:30" (UTC), or an age such as 30m or 2d.`,
  );
}
