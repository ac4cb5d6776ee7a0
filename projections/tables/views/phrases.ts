import type { Dialect } from '../database.ts';

/** What the databases say differently. Each takes and gives SQL, and gives null for null. */
export type Phrases = {
  concat(...parts: string[]): string;
  /** Never below 0, since the two times may come from two machines' clocks. */
  msBetween(start: string, end: string): string;
  utcDay(time: string): string;
  /** A sum of integers is otherwise a decimal. */
  integer(value: string): string;
  /** Exact. SQLite holds money as floats, each of which stands for a whole number of billionths. */
  sumOfMoney(value: string): string;
  /** Empty for a top-level step. */
  parentKey(stepKey: string): string;
};

const piped = (...parts: string[]): string => `(${parts.join(' || ')})`;

// Trims every character but the slash from the end, and then the slash.
const trimmedToParent = (key: string): string => `rtrim(rtrim(${key}, replace(${key}, '/', '')), '/')`;

const ifInOrder = (start: string, end: string, ms: string): string =>
  `case when ${end} < ${start} then 0 else ${ms} end`;

export const PHRASES: Record<Dialect['name'], Phrases> = {
  sqlite: {
    concat: piped,
    msBetween: (start, end) =>
      ifInOrder(start, end, `cast(round((julianday(${end}) - julianday(${start})) * 86400000) as integer)`),
    utcDay: (time) => `date(${time})`,
    integer: (value) => value,
    sumOfMoney: (value) => `(sum(cast(round(${value} * 1e9) as integer)) / 1e9)`,
    parentKey: trimmedToParent,
  },
  postgres: {
    concat: piped,
    msBetween: (start, end) => ifInOrder(start, end, `cast(extract(epoch from ${end} - ${start}) * 1000 as bigint)`),
    utcDay: (time) => `cast(${time} at time zone 'UTC' as date)`,
    integer: (value) => `cast(${value} as bigint)`,
    sumOfMoney: (value) => `sum(${value})`,
    parentKey: trimmedToParent,
  },
  mysql: {
    concat: (...parts) => `concat(${parts.join(', ')})`,
    msBetween: (start, end) => ifInOrder(start, end, `timestampdiff(microsecond, ${start}, ${end}) div 1000`),
    utcDay: (time) => `cast(${time} as date)`,
    integer: (value) => `cast(${value} as signed)`,
    sumOfMoney: (value) => `sum(${value})`,
    parentKey: (key) => `reverse(substring(reverse(${key}), locate('/', concat(reverse(${key}), '/')) + 1))`,
  },
};
