import { shortened } from '../text.ts';
import type { Evaluated } from './scope.ts';

/** Thrown within this folder, and a value outside it. It is no Error, because a stack trace costs microseconds. */
export class Problem {
  readonly message: string;
  constructor(message: string) {
    this.message = message;
  }
}

/** Unlike other problems, no other operand of `||` or `&&` makes up for it. */
export class LimitReached extends Problem {}

export function fail(message: string): never {
  throw new Problem(message);
}

export const quoted = (text: string): string => JSON.stringify(shortened(text, 60));

export function attempt<Value>(act: () => Value): Evaluated<Value> {
  try {
    return { value: act() };
  } catch (error) {
    const message = error instanceof Problem || error instanceof Error ? error.message : String(error);
    return { problem: shortened(message, 600).replace(/\s+/g, ' ') };
  }
}
