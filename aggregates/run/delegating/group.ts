import type { GroupConfig } from '../../definition/definition.ts';
import type { InnerCommand } from '../commands.ts';
import type { Failure, RunEvent } from '../events.ts';
import { frameAt } from '../frames.ts';
import { advance, fail, succeed, tooLarge } from '../next/endings.ts';
import { keyOf, type Run, type Step, stepAt } from '../state.ts';
import { endedWith } from '../step-events.ts';
import { stopWaiting } from './reports.ts';

const MEMBER_STATUSES: Partial<Record<Step['status'], string>> = { success: 'succeeded', skipped: 'running' };

export const memberOf = ({ path, status, delegation, output, error }: Step) => ({
  key: keyOf(path),
  target_agent: delegation?.route.agentCode ?? null,
  capability: delegation?.route.capability ?? null,
  delegation_id: delegation?.id ?? null,
  task_id: delegation?.taskId ?? null,
  status: MEMBER_STATUSES[status] ?? status,
  result: output ?? null,
  ...(error && { error: error.message }),
});

const DECIDED: Failure = { code: 'cancelled', message: 'Its group was decided without it.' };

/** A member that is skipped goes on, and its end is recorded only in its delegation. */
const leave = (run: Run, member: Step, { onSettle }: GroupConfig, at: string): RunEvent[] => [
  ...stopWaiting(run, member, 'abandoned', at),
  onSettle === 'finish' && member.delegation
    ? { type: 'StepEnded', at, path: member.path, status: 'skipped' }
    : endedWith(at, member.path, 'cancelled', DECIDED),
];

/** What a group does once it is decided. */
export function advanceGroup(run: Run, config: GroupConfig, step: Step, at: string): InnerCommand {
  const { strategy, requiredSuccesses } = config;
  const members = step.children.toArray().map((path) => stepAt(run, path));
  const { open } = frameAt(run, step.path);
  const unfinished = members.filter(({ path }) => open.has(path));
  if (unfinished.length > 0) return advance(unfinished.flatMap((member) => leave(run, member, config, at)));

  if (members.filter(({ status }) => status === 'success').length < requiredSuccesses) {
    const reasons = members.flatMap(({ path, error }) =>
      error && error.message !== DECIDED.message ? [`${keyOf(path)}: ${error.message}`] : [],
    );
    const code = members.some(({ status }) => status === 'failed') ? 'delegation_failed' : 'cancelled';
    const message = `${requiredSuccesses} of its ${members.length} members can no longer succeed. ${reasons.join(' ')}`;
    return fail(run, step.path, { code, message }, at);
  }
  const excess = tooLarge(members.map(({ output }) => output ?? null));
  if (excess) return fail(run, step.path, excess, at);
  const output = {
    type: 'agent_group',
    strategy,
    required_successes: requiredSuccesses,
    status: 'succeeded',
    members: members.map(memberOf),
  };
  return succeed(step.path, { output }, at);
}
