import { type MachineStep, stepMachine } from '../machine.ts';
import { ok, type Result } from '../refusal.ts';
import type { Envelope, OuterCommand, RunCommand } from './commands.ts';
import type { RunEvent } from './events.ts';
import { evolve } from './evolve.ts';
import { machine } from './machine.ts';
import { next, nextAppend } from './next/next.ts';
import type { Run } from './state.ts';

export const step = (run: Run, command: RunCommand): MachineStep<RunEvent> =>
  stepMachine(machine, run.status, run, command);

/** An append has a bounded size, and a large map or graph must not keep its process from all else. */
const FULL_DECISION_EVENTS = 512;

/** The command's events, and then all that follows from them. Together they are one append. */
export function decide(run: Run, command: OuterCommand & Envelope, send = step): Result<RunEvent[]> {
  const { decision } = send(run, command);
  if (!decision.ok || decision.value.length === 0) return decision;
  const { at, definition } = command;
  const events = [...decision.value];
  let state = events.reduce(evolve, run);
  for (;;) {
    const wanted = next(state, definition, at);
    const isFull = wanted?.type === 'AdvanceSteps' && events.length >= FULL_DECISION_EVENTS;
    const inner = isFull ? nextAppend(state) : wanted;
    if (!inner) return ok(events);
    const followed = send(state, { ...inner, at, definition }).decision;
    if (!followed.ok || followed.value.length === 0) {
      throw new Error(`Run ${state.id} could not follow ${command.type} with ${inner.type} while ${state.status}.`);
    }
    events.push(...followed.value);
    state = followed.value.reduce(evolve, state);
  }
}
