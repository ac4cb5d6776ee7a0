import type { Principal } from '../../aggregates/principal.ts';
import type { RunStatus } from '../../aggregates/run/state.ts';
import type { Listing } from './page.ts';
import { APPROVAL_ORDER, interrupts, RUN_ORDER, runs, THREAD_ORDER, threads } from './schema.ts';
import { type Condition, equals, isOneOf, maySeeInterrupt, maySeeRow } from './visibility.ts';

export type RunFilter = { threadId?: string; agentCode?: string; status?: RunStatus };
export type ThreadFilter = { agentCode?: string };
export type ApprovalFilter = { runId?: string };

const matching = (filter: Record<string, string | undefined>): Condition[] =>
  Object.entries(filter).flatMap(([column, value]) => (value === undefined ? [] : [equals(column, value)]));

export const runListing = (who: Principal, { threadId, agentCode, status }: RunFilter): Listing<typeof runs> => ({
  table: runs,
  order: RUN_ORDER,
  direction: 'desc',
  where: [maySeeRow(who), ...matching({ thread_id: threadId, agent_code: agentCode, status })],
});

export const threadListing = (who: Principal, { agentCode }: ThreadFilter): Listing<typeof threads> => ({
  table: threads,
  order: THREAD_ORDER,
  direction: 'desc',
  where: [maySeeRow(who), ...matching({ agent_code: agentCode })],
});

export const approvalListing = (who: Principal, { runId }: ApprovalFilter): Listing<typeof interrupts> => ({
  table: interrupts,
  order: APPROVAL_ORDER,
  direction: 'asc',
  where: [
    maySeeInterrupt(who),
    isOneOf('reason', ['tool_call', 'tool_outcome_unknown']),
    ...matching({ status: 'open', run_id: runId }),
  ],
});
