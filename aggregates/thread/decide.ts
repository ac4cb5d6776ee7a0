import { type MachineStep, stepMachine } from '../machine.ts';
import type { Result } from '../refusal.ts';
import type { ThreadEvent } from './events.ts';
import { machine, type ThreadCommand } from './machine.ts';
import type { Thread } from './state.ts';

/** The machine's state: an active thread is either free or busy. */
export function phaseOf(thread: Thread): string {
  if (thread.status !== 'active') return thread.status;
  return thread.holder === null ? 'free' : 'busy';
}

export const step = (thread: Thread, command: ThreadCommand): MachineStep<ThreadEvent> =>
  stepMachine(machine, phaseOf(thread), thread, command);

export const decide = (thread: Thread, command: ThreadCommand): Result<ThreadEvent[]> => step(thread, command).decision;
