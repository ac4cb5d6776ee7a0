import { ok, type Result, refused } from '../aggregates/refusal.ts';
import type { Run } from '../aggregates/run/state.ts';
import type { Thread } from '../aggregates/thread/state.ts';
import { type LoopRow, loopRows } from './loops.ts';
import { runRow, stepRows } from './tables/run-rows.ts';
import type { MessageRow, RunRow, StepRow } from './tables/schema.ts';
import { messageRow } from './tables/thread-rows.ts';

/** Of the rows' JSON. */
const MAX_TRACE_CHARACTERS = 16 * 1024 * 1024;

export type Trace = {
  root_run: RunRow;
  runs: RunRow[];
  steps: StepRow[];
  loops: LoopRow[];
  delegations: never[];
  delegation_groups: never[];
  messages: MessageRow[];
  evaluations: never[];
};

/** All that is known of a run, in one piece. `messages` are those that it added to its thread. */
export function runTrace(run: Run, thread: Thread | undefined): Result<Trace> {
  const root = runRow(run);
  const own = thread?.entries.filter(({ runId }) => runId === run.id).toArray() ?? [];
  const trace: Trace = {
    root_run: root,
    runs: [root],
    steps: stepRows(run),
    loops: loopRows(run),
    delegations: [],
    delegation_groups: [],
    messages: thread ? own.map((entry) => messageRow(thread.id, thread.owner, entry)) : [],
    evaluations: [],
  };
  let characters = 0;
  for (const row of Object.values(trace).flat()) {
    characters += JSON.stringify(row).length;
    if (characters <= MAX_TRACE_CHARACTERS) continue;
    const advice = "Read the run's /steps and /loops, and its thread's /messages, page by page.";
    return refused('PAYLOAD_TOO_LARGE', `The trace is longer than ${MAX_TRACE_CHARACTERS} characters. ${advice}`);
  }
  return ok(trace);
}
