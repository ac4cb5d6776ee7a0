import { type AnyStateMachine, enqueueActions, type StateValue, transition } from 'xstate';
import { ok, type Refusal, type Result } from './refusal.ts';
import type { DomainEvent } from './stored-event.ts';

/** What a command comes to in one status: events, none if it already took effect, or a refusal. */
export type Rule<State, Command, Event> = (state: State, command: Command) => Result<Event[]>;

type Typed = { type: string };

/** Gives the builder of an aggregate's transitions. */
export function transitionsOf<State extends object, AnyCommand extends Typed, Event extends DomainEvent>() {
  /** Emits what the rule gives. Only a command that gives events moves the machine to `target`. */
  return <Command extends AnyCommand>(rule: Rule<State, Command, Event>, target?: string) => {
    const actions = enqueueActions<State, Command, undefined, AnyCommand, never, never, never, never, Event>(
      ({ context, event, enqueue }) => {
        const decision = rule(context, event);
        if (decision.ok) for (const emitted of decision.value) enqueue.emit(emitted);
        else enqueue({ type: 'refuse', params: decision.refusal } as never);
      },
    );
    const changes = ({ context, event }: { context: State; event: Command }): boolean => {
      const decision = rule(context, event);
      return decision.ok && decision.value.length > 0;
    };
    return target === undefined ? [{ actions }] : [{ guard: changes, target, actions }, { actions }];
  };
}

export const repeat = (): Result<never[]> => ok([]);

export type MachineStep<Event> = { value: StateValue; decision: Result<Event[]> };

/** Sends one command through the machine. No actor starts, and only `evolve` ever changes the state. */
export function stepMachine<Event>(
  machine: AnyStateMachine,
  value: StateValue,
  context: object,
  command: Typed,
): MachineStep<Event> {
  const [snapshot, all] = transition(machine, machine.resolveState({ value, context }), command);
  // XState's action types leave out "xstate.emit".
  const actions = all as { type: string; params: unknown }[];
  const refusal = actions.find((action) => action.type === 'refuse')?.params as Refusal | undefined;
  const decision: Result<Event[]> = refusal
    ? { ok: false, refusal }
    : ok(actions.map((action) => (action.params as { event: Event }).event));
  return { value: snapshot.value, decision };
}
