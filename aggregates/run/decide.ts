import { type Decided, type MachineStep, stepMachine } from '../machine.ts';
import { ok, type Result } from '../refusal.ts';
import type { Envelope, OuterCommand, RunCommand } from './commands.ts';
import type { RunEvent } from './events.ts';
import { evolve } from './evolve.ts';
import { inheriting } from './inheriting/inherit.ts';
import { machine } from './machine.ts';
import { next, nextAppend } from './next/next.ts';
import type { Run } from './state.ts';

export const step = (run: Run, command: RunCommand): MachineStep<RunEvent> =>
  stepMachine(machine, run.status, run, command);

/** An append has a bounded size, and a large map or graph must not keep its process from all else. */
const FULL_DECISION_EVENTS = 512;
const FULL_DECISION_CHARACTERS = 8 * 1024 * 1024;

/** The command's events, then all that follows from them, and the state after both. Together they are one append. */
export function decideAndFold(run: Run, command: OuterCommand & Envelope, send = step): Result<Decided<Run, RunEvent>> {
  const { decision } = send(run, command);
  if (!decision.ok) return decision;
  if (decision.value.length === 0) return ok({ events: [], state: run });
  const { at, definition } = command;
  const events = [...decision.value];
  let state = events.reduce(evolve, run);
  for (;;) {
    const wanted = next(state, definition, at);
    const isFull = events.length >= FULL_DECISION_EVENTS || state.size - run.size >= FULL_DECISION_CHARACTERS;
    const inner = isFull && wanted?.type === 'AdvanceSteps' ? nextAppend(state) : wanted;
    if (!inner) return ok({ events, state });
    // Steps never change the run's status, so the machine has no say in them.
    const followed =
      inner.type === 'AdvanceSteps'
        ? ok(inheriting(state, definition, inner.events))
        : send(state, { at, definition, ...inner }).decision;
    if (!followed.ok || followed.value.length === 0) {
      throw new Error(`Run ${state.id} could not follow ${command.type} with ${inner.type} while ${state.status}.`);
    }
    events.push(...followed.value);
    state = followed.value.reduce(evolve, state);
  }
}

export function decide(run: Run, command: OuterCommand & Envelope, send = step): Result<RunEvent[]> {
  const decided = decideAndFold(run, command, send);
  return decided.ok ? ok(decided.value.events) : decided;
}
