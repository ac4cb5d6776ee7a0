import { ok, type Result, refused } from '../aggregates/refusal.ts';
import type { Run } from '../aggregates/run/state.ts';
import type { Thread } from '../aggregates/thread/state.ts';
import { type LoopRow, loopRows } from './loops.ts';
import { branchesOf, type TreeSources } from './run-tree.ts';
import { type GroupView, groupViews } from './tables/delegation-groups.ts';
import { type DelegationRow, delegationRow } from './tables/delegations.ts';
import { type EvaluationRow, evaluationRows } from './tables/evaluations.ts';
import { runRow, stepRows } from './tables/run-rows.ts';
import type { MessageRow, RunRow, StepRow } from './tables/schema.ts';
import { messageRow } from './tables/thread-rows.ts';

/** Of the rows' JSON. */
const MAX_TRACE_CHARACTERS = 16 * 1024 * 1024;

const TOO_LONG = refused(
  'PAYLOAD_TOO_LARGE',
  `The trace is longer than ${MAX_TRACE_CHARACTERS} characters. Read the run's /steps and /loops, and its thread's /messages, page by page.`,
);

type Trace = {
  root_run: RunRow;
  runs: RunRow[];
  steps: StepRow[];
  loops: LoopRow[];
  delegations: DelegationRow[];
  delegation_groups: GroupView[];
  messages: MessageRow[];
  evaluations: EvaluationRow[];
};

type Lists = Omit<Trace, 'root_run'>;

type TraceSources = TreeSources & { threads: { load(id: string): Promise<Thread> } };

async function rowsOf({ threads }: TraceSources, run: Run): Promise<Partial<Lists>> {
  const thread = run.origin.threadId === undefined ? undefined : await threads.load(run.origin.threadId);
  const own = thread?.entries.filter(({ runId }) => runId === run.id).toArray() ?? [];
  return {
    runs: [runRow(run)],
    steps: stepRows(run),
    loops: loopRows(run),
    delegation_groups: groupViews(run),
    messages: thread ? own.map((entry) => messageRow(thread.id, thread.owner, entry)) : [],
    evaluations: evaluationRows(run),
  };
}

async function* partsOf(sources: TraceSources, run: Run): AsyncGenerator<Partial<Lists>> {
  yield rowsOf(sources, run);
  for await (const { delegation, child } of branchesOf(sources, run)) {
    yield { delegations: [delegationRow(delegation)], ...(child && (await rowsOf(sources, child))) };
  }
}

/** All that is known of a run and its local descendants. `messages` are those that each added to its thread. */
export async function runTrace(sources: TraceSources, run: Run): Promise<Result<Trace>> {
  const lists: Lists = {
    runs: [],
    steps: [],
    loops: [],
    delegations: [],
    delegation_groups: [],
    messages: [],
    evaluations: [],
  };
  let characters = JSON.stringify(runRow(run)).length;
  for await (const part of partsOf(sources, run)) {
    for (const [name, rows] of Object.entries(part)) {
      for (const row of rows) {
        characters += JSON.stringify(row).length;
        if (characters > MAX_TRACE_CHARACTERS) return TOO_LONG;
        (lists[name as keyof Lists] as object[]).push(row);
      }
    }
  }
  return ok({ root_run: runRow(run), ...lists });
}
