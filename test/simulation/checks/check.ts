import type { Answer } from '../../../aggregates/run/commands.ts';
import type { RunEvent } from '../../../aggregates/run/events.ts';
import type { RunRecord } from '../history.ts';
import type { Process } from '../machine/scheduler.ts';
import type { ToolRun } from '../story/bank.ts';
import type { World } from '../world.ts';

export type Acknowledgement = { runId: string } & ({ what: 'start' | 'cancel' } | { what: 'answer'; answer: Answer });

/** The moments that a check may watch. */
export type Witness = {
  /** The event is becoming durable. `run` is as it was before. */
  recording(run: RunRecord, event: RunEvent, by: Process): void;
  toolBegins(call: ToolRun): void;
  toolEnds(call: ToolRun): void;
  acknowledged(what: Acknowledgement): void;
  loggedError(message: string, error: unknown): void;
};

export type Check = Partial<Witness> & {
  /** After the faults have stopped, and the runs have had time to end. */
  atRest?(): void | Promise<void>;
  /** For a trial after which no other check could pass. */
  atLast?(): Promise<void>;
};

/** `insist` fails the seed, under the check's name, unless its first argument is truthy. It does not throw. */
export type MakeCheck = (world: World, insist: (isKept: unknown, detail: string) => void) => Check;
