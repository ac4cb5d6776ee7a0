import { setup } from 'xstate';
import { type MachineStep, type Rule, repeat, stepMachine, transitionsOf } from '../machine.ts';
import { type Result, refused } from '../refusal.ts';
import type { CommandOf, DelegationCommand } from './commands.ts';
import type { DelegationEvent } from './events.ts';
import { beginExchange, endExchange, endLateExchange, takeCallback, takeLateCallback } from './exchanges.ts';
import {
  cancelDelegation,
  eraseDelegation,
  expireDelegation,
  recordInformed,
  recordPurge,
  requestDelegation,
  takeAnswer,
} from './lifecycle.ts';
import { type Delegation, type DelegationStatus, evolve, initial } from './state.ts';

const by = transitionsOf<Delegation, DelegationCommand, DelegationEvent>();

/** What the peer says decides the status, so the machine lists those that each command may lead to. */
function leadingTo<Command extends DelegationCommand>(
  rule: Rule<Delegation, Command, DelegationEvent>,
  ...targets: DelegationStatus[]
) {
  const statusAfter = (delegation: Delegation, command: Command): string | undefined => {
    const decision = rule(delegation, command);
    return decision.ok ? decision.value.reduce(evolve, delegation).status : undefined;
  };
  const moves = targets.map((target) => ({
    ...by(rule)[0],
    guard: ({ context, event }: { context: Delegation; event: Command }) => statusAfter(context, event) === target,
    target,
  }));
  return [...moves, ...by(rule)];
}

const ENDS = ['succeeded', 'failed', 'cancelled'] as const;

const requested = {
  RequestDelegation: by<CommandOf<'RequestDelegation'>>(repeat),
  BeginExchange: by(beginExchange),
  TakeAnswer: by<CommandOf<'TakeAnswer'>>(repeat),
  RecordInformed: by(recordInformed),
  RecordPurge: by(recordPurge),
};

const open = {
  ...requested,
  EndExchange: leadingTo(endExchange, 'accepted', 'input_required', ...ENDS),
  TakeCallback: leadingTo<CommandOf<'TakeCallback'>>(takeCallback, 'accepted', ...ENDS),
  CancelDelegation: by(cancelDelegation, 'cancelled'),
  ExpireDelegation: by(expireDelegation, 'timed_out'),
  EraseDelegation: by(eraseDelegation, 'cancelled'),
};

/** No command leads out of these, so a delegation is settled once. */
const ended = {
  ...requested,
  EndExchange: by(endLateExchange),
  TakeCallback: by(takeLateCallback),
  CancelDelegation: by<CommandOf<'CancelDelegation'>>(repeat),
  ExpireDelegation: by<CommandOf<'ExpireDelegation'>>(repeat),
  EraseDelegation: by(eraseDelegation),
};

const machine = setup({
  types: {} as { context: Delegation; events: DelegationCommand; emitted: DelegationEvent },
}).createMachine({
  context: initial,
  initial: 'new',
  on: { '*': by(() => refused('DELEGATION_NOT_FOUND', 'There is no such delegation.')) },
  states: {
    new: { on: { RequestDelegation: by(requestDelegation, 'pending') } },
    pending: { on: open },
    accepted: { on: open },
    input_required: { on: { ...open, TakeAnswer: leadingTo(takeAnswer, 'accepted') } },
    succeeded: { on: ended },
    failed: { on: ended },
    cancelled: { on: ended },
    timed_out: { on: ended },
  },
});

export const step = (delegation: Delegation, command: DelegationCommand): MachineStep<DelegationEvent> =>
  stepMachine(machine, delegation.status, delegation, command);

export const decide = (delegation: Delegation, command: DelegationCommand): Result<DelegationEvent[]> =>
  step(delegation, command).decision;
