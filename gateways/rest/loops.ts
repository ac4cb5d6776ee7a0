import { z } from 'zod';
import type { Principal } from '../../aggregates/principal.ts';
import { ok, quotedName, type Result, refused } from '../../aggregates/refusal.ts';
import type { Context } from '../../commands/context.ts';
import { findRun } from '../../commands/find.ts';
import { type LoopRow, loopRows, loops, runIdInLoopId } from '../../projections/loops.ts';
import { delegations } from '../../projections/tables/delegations.ts';
import { type EvaluationRow, evaluationRows } from '../../projections/tables/evaluations.ts';
import { runTrace } from '../../projections/trace.ts';
import type { Route } from '../http/route.ts';
import { jsonRoute } from './json-route.ts';
import { StreamPaging, streamPage } from './paging.ts';
import { DelegationGroup, Evaluation, Loop, Message, Run, Step } from './responses.ts';
import { rowSchema } from './row-schema.ts';
import { RunParams } from './run-requests.ts';

const MAX_ID_SHOWN = 96;

const LoopParams = z.object({ id: z.string() });

const Trace = z
  .object({
    root_run: Run,
    runs: z.array(Run),
    steps: z.array(Step),
    loops: z.array(Loop),
    delegations: z.array(rowSchema(delegations).meta({ id: 'Delegation' })),
    delegation_groups: z.array(DelegationGroup),
    messages: z.array(Message),
    evaluations: z.array(Evaluation),
  })
  .meta({ id: 'Trace' });

type LoopDetail = LoopRow & { evaluations: EvaluationRow[] };

/** Only runs that the caller may see are tried, so that a stranger's run with a look-alike id hides nothing. */
async function findLoop(context: Context, who: Principal, loopId: string): Promise<Result<LoopDetail>> {
  for (const runId of [loopId, runIdInLoopId(loopId)]) {
    const run = runId === undefined ? undefined : await findRun(context, who, runId);
    const loop = run?.ok && loopRows(run.value).find(({ loop_id }) => loop_id === loopId);
    if (loop) return ok({ ...loop, evaluations: loop.loop_type === 'run' ? evaluationRows(run.value) : [] });
  }
  return refused('LOOP_NOT_FOUND', `There is no loop ${quotedName(loopId, MAX_ID_SHOWN)}. Check the id.`);
}

export const LOOP_ROUTES: Route[] = [
  jsonRoute({
    method: 'get',
    path: '/api/runs/:id/loops',
    summary: "List a run's loops: its own, and one for each attempt at a step.",
    permission: 'loop:read',
    response: z.array(Loop),
    params: RunParams,
    query: StreamPaging,
    async handle({ caller, params, query }, { context }) {
      const run = await findRun(context, caller, params.id);
      return run.ok ? streamPage(loopRows(run.value).slice(query.cursor), query) : run;
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/runs/:id/trace',
    summary: 'Read a run and its local descendants, with their steps, loops, delegations, messages and evaluations.',
    permission: 'loop:read',
    response: Trace,
    params: RunParams,
    async handle({ caller, params }, { context }) {
      const run = await findRun(context, caller, params.id);
      if (!run.ok) return run;
      const trace = await runTrace(context, run.value);
      return trace.ok ? ok({ data: trace.value }) : trace;
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/loops/:id',
    summary: 'Read a loop.',
    permission: 'loop:read',
    response: rowSchema(loops)
      .extend({ evaluations: z.array(Evaluation) })
      .meta({ id: 'LoopDetail' }),
    params: LoopParams,
    async handle({ caller, params }, { context }) {
      const loop = await findLoop(context, caller, params.id);
      return loop.ok ? ok({ data: loop.value }) : loop;
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/loops/:id/evaluations',
    summary: "List a loop's evaluations. Only a run's own loop has any.",
    permission: 'loop:read',
    response: z.array(Evaluation),
    params: LoopParams,
    query: StreamPaging,
    async handle({ caller, params, query }, { context }) {
      const loop = await findLoop(context, caller, params.id);
      return loop.ok ? streamPage(loop.value.evaluations.slice(query.cursor), query) : loop;
    },
  }),
];
