import type { GroupConfig } from '../../aggregates/definition/definition.ts';
import { memberOf } from '../../aggregates/run/delegating/group.ts';
import type { AttemptFacts, StepFacts } from '../../aggregates/run/events.ts';
import { stepFacts } from '../../aggregates/run/facts.ts';
import { type Run, type Step, stepAt } from '../../aggregates/run/state.ts';
import { code, id, integer, name, optional, type RowOf, type Table, text, time } from './columns.ts';

export const delegationGroups = {
  name: 'delegation_groups',
  comment: 'One row per agent_group node that began. Its members are in delegations.',
  columns: {
    group_id: name("The run's id, a colon and the step's sequence."),
    parent_run_id: id('The run.'),
    parent_step_key: name("The group's step."),
    user_id: name('The owner.'),
    tenant: optional(name("The owner's tenant.")),
    strategy: code<GroupConfig['strategy']>('all, any or quorum.'),
    required_successes: integer('How many members must succeed.'),
    total_members: integer('How many it has.'),
    succeeded_members: integer('Those that succeeded before it was decided.'),
    failed_members: integer('Those that failed or ran out of time before it was decided.'),
    cancelled_members: integer('Those that were cancelled, also by its being decided.'),
    status: code<'waiting' | 'succeeded' | 'failed' | 'cancelled'>('waiting, succeeded, failed or cancelled.'),
    created_at: time('When it began.'),
    finished_at: optional(time('When it was decided.')),
    error_message: optional(text('The error in words.')),
  },
  key: ['group_id'],
  indexes: [['parent_run_id'], ['tenant', 'created_at']],
} satisfies Table;

export type GroupRow = RowOf<typeof delegationGroups>;

const membersOf = (run: Run, { children }: Step): Step[] => children.toArray().map((path) => stepAt(run, path));

function statusOf({ endedAt, errorCode }: Partial<AttemptFacts> = {}): GroupRow['status'] {
  if (endedAt === undefined) return 'waiting';
  if (!errorCode) return 'succeeded';
  return errorCode === 'cancelled' ? 'cancelled' : 'failed';
}

/** Undefined for a step that is no group. */
export function groupFactRow(run: Run, step: StepFacts, members: readonly StepFacts[]): GroupRow | undefined {
  if (!step.group) return undefined;
  const count = (wanted: Step['status']): number =>
    members.filter(({ attempts }) => attempts.at(-1)?.status === wanted).length;
  const last = step.attempts.at(-1);
  return {
    group_id: `${run.id}:${step.sequence}`,
    parent_run_id: run.id,
    parent_step_key: step.path,
    user_id: run.principal.id,
    tenant: run.principal.tenant ?? null,
    strategy: step.group.strategy,
    required_successes: step.group.requiredSuccesses,
    total_members: step.group.members,
    succeeded_members: count('success'),
    failed_members: count('failed'),
    cancelled_members: count('cancelled'),
    status: statusOf(last),
    created_at: step.scheduledAt,
    finished_at: last?.endedAt ?? null,
    error_message: null,
  };
}

export function groupRow(run: Run, step: Step): GroupRow | undefined {
  const row = step.group && groupFactRow(run, stepFacts(step), membersOf(run, step).map(stepFacts));
  return row && { ...row, error_message: step.error?.message ?? null };
}

export type GroupView = GroupRow & { members: ReturnType<typeof memberOf>[] };

/** A run's groups in their order, each with its members. */
export const groupViews = (run: Run): GroupView[] =>
  [...run.steps.values()]
    .filter(({ group }) => group)
    .sort((one, other) => one.sequence - other.sequence)
    .map((step) => ({ ...(groupRow(run, step) as GroupRow), members: membersOf(run, step).map(memberOf) }));
