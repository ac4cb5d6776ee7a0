import {
  type AnyActorScope,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createActor,
  enqueueActions,
  type StateValue,
} from 'xstate';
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
    const stay = { actions, meta: { rule } };
    return target === undefined ? [stay] : [{ ...stay, guard: changes, target }, stay];
  };
}

export const repeat = (): Result<never[]> => ok([]);

/** Events, and the state that they fold to. */
export type Decided<State, Event> = { events: Event[]; state: State };

export type MachineStep<Event> = { value: StateValue; decision: Result<Event[]> };

/** What XState's `transition()` makes anew for each command, at a greater cost than that of the transition. */
type Reusable = { scope: Omit<AnyActorScope, 'actionExecutor'>; snapshots: Map<string, AnyMachineSnapshot> };

const reusables = new WeakMap<AnyStateMachine, Reusable>();

const nothing = (): void => {};

function reusableOf(machine: AnyStateMachine): Reusable {
  const known = reusables.get(machine);
  if (known) return known;
  const self = createActor(machine);
  const inert = { id: '', sessionId: '', logger: nothing, defer: nothing, emit: nothing, stopChild: nothing };
  const reusable = { scope: { ...inert, self, system: self.system }, snapshots: new Map() };
  reusables.set(machine, reusable);
  return reusable;
}

/** The rule of a status's only transition for the command, if that has no guard and no target. */
function ruleThatStays<Event>(
  machine: AnyStateMachine,
  value: string,
  type: string,
): Rule<object, Typed, Event> | undefined {
  const [first] = machine.states[value]?.transitions.get(type) ?? [];
  return first?.guard || first?.target ? undefined : first?.meta?.rule;
}

/** Sends one command through the machine. No actor starts, and only `evolve` ever changes the state. */
export function stepMachine<Event>(
  machine: AnyStateMachine,
  value: string,
  context: object,
  command: Typed,
): MachineStep<Event> {
  // Most commands are such, and working out that no state is left or entered would cost more than their rule.
  const rule = ruleThatStays<Event>(machine, value, command.type);
  if (rule) return { value, decision: rule(context, command) };
  const { scope, snapshots } = reusableOf(machine);
  const blank = snapshots.get(value) ?? machine.resolveState({ value, context: {} });
  snapshots.set(value, blank);
  const actions: { type: string; params: unknown }[] = [];
  const snapshot = machine.transition({ ...blank, context }, command, {
    actionExecutor: (action) => void actions.push(action),
    ...scope,
  });
  const refusal = actions.find((action) => action.type === 'refuse')?.params as Refusal | undefined;
  const decision: Result<Event[]> = refusal
    ? { ok: false, refusal }
    : ok(actions.map((action) => (action.params as { event: Event }).event));
  return { value: snapshot.value, decision };
}
