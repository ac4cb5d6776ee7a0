import { isJsonObject } from '../aggregates/json.ts';
import type { Run, Step } from '../aggregates/run/state.ts';
import { stepsInOrder } from '../aggregates/run/transcript.ts';
import type { TreeSources } from './run-tree.ts';
import { attemptRows } from './tables/run-rows.ts';
import type { StepRow } from './tables/schema.ts';

const MONEY_DECIMALS = 9;

type Spent = Pick<StepRow, 'input_tokens' | 'output_tokens' | 'cost_usd'>;

/** A step without what was written in it, so that thousands fit in one response. */
type TimelineStep = Pick<StepRow, 'step_key' | 'step_type' | 'name' | 'status' | 'created_at'> &
  Partial<Spent> & {
    attempts: number;
    inherited?: boolean;
    started_at?: string;
    finished_at?: string;
    child_run_id?: string;
  };

type Delegations = TreeSources['delegations'];

/** A run hears the id of its child only with the child's answer. Until then the delegation has it. */
async function childRunsOf(delegations: Delegations, steps: readonly Step[]): Promise<Map<string, string | undefined>> {
  const children = new Map<string, string | undefined>();
  for (const { path, delegation, status, output } of steps) {
    if (status === 'deferred' && isJsonObject(output)) children.set(path, String(output.runId));
    if (delegation && !delegation.route.endpoint)
      children.set(path, delegation.taskId ?? (await delegations.load(delegation.id)).taskId);
  }
  return children;
}

function spentOn(run: Run, step: Step): Spent {
  const rows = attemptRows(run, step);
  const total = (column: keyof Spent): number | null =>
    rows.some((row) => row[column] === null)
      ? null
      : Number(rows.reduce((sum, row) => sum + (row[column] ?? 0), 0).toFixed(MONEY_DECIMALS));
  return { input_tokens: total('input_tokens'), output_tokens: total('output_tokens'), cost_usd: total('cost_usd') };
}

/** In the order that the steps were scheduled, so each comes after its parent. */
export async function timelineOf(delegations: Delegations, run: Run): Promise<TimelineStep[]> {
  const steps = stepsInOrder(run);
  const children = await childRunsOf(delegations, steps);
  return steps.map((step) => ({
    step_key: step.path,
    step_type: step.kind,
    name: step.name,
    status: step.status,
    attempts: step.attempt,
    inherited: step.inherited,
    created_at: step.scheduledAt,
    started_at: step.setbacks[0]?.startedAt ?? step.startedAt,
    finished_at: step.endedAt,
    child_run_id: children.get(step.path),
    ...(step.kind === 'model' && spentOn(run, step)),
  }));
}
