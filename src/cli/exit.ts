import type { Result } from '../../aggregates/refusal.ts';
import { StoreUnavailable } from '../../commands/ports.ts';
import { SetupError } from '../setup-error.ts';
import { harmless, warn } from './terminal.ts';

/** `waiting`: a run waits for a person. `interrupted`: a second signal did not wait for the clean stop. */
export const EXIT = { ok: 0, failed: 1, waiting: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Something that the user can put right. It is shown as one line. */
export class Mistake extends Error {}

export function accepted<Value>(result: Result<Value>): Value {
  if (result.ok) return result.value;
  throw new Mistake(result.refusal.message);
}

/** Only a bug gets a stack trace. */
export function reportFailure(error: unknown): void {
  if (error instanceof SetupError) for (const problem of error.problems) warn(problem);
  else if (error instanceof Mistake || error instanceof StoreUnavailable) warn(error.message);
  else process.stderr.write(`${harmless(String((error as Error | undefined)?.stack ?? error))}\n`);
}
