import { statSync } from 'node:fs';
import { InvalidArgumentError } from 'commander';

// How the value of a flag is read.

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** A filter that is given twice would silently lose its first value. */
export function once(value: string, earlier?: string): string {
  if (earlier !== undefined) throw new InvalidArgumentError('It may be given only once.');
  return value;
}

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

/** While the arguments are read, which is before .env is. */
export function enterFolder(folder: string): string {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new InvalidArgumentError('It is no folder.');
  process.chdir(folder);
  return folder;
}
