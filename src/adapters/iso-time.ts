const MINUTE_MS = 60_000;
const AFTER_MINUTE = '00.000Z'.length;

let last = { minute: Number.NaN, prefix: '' };

/** As `toISOString()`, which costs as much as all the rest of an event, and so is asked once for each minute. */
export function isoTime(ms: number): string {
  const minute = Math.floor(ms / MINUTE_MS);
  if (minute !== last.minute) last = { minute, prefix: new Date(ms).toISOString().slice(0, -AFTER_MINUTE) };
  const digits = String(ms - minute * MINUTE_MS).padStart(5, '0');
  return `${last.prefix}${digits.slice(0, 2)}.${digits.slice(2)}Z`;
}
