import { z } from 'zod';
import { ok } from '../../aggregates/refusal.ts';
import { RUN_STATUSES } from '../../aggregates/run/state.ts';
import { runWorkflow } from '../../projections/run-workflow.ts';
import { jsonRoute } from './json-route.ts';
import { RunParams } from './run-requests.ts';
import { AtVersion, findRunAt } from './run-version.ts';

const Node = z.object({
  key: z.string(),
  type: z.string(),
  step_key: z.string().describe("As in the run's steps."),
  status: z.string().describe("Its step's status, or not_started."),
  attempt: z.int(),
  started_at: z.iso.datetime().nullable(),
  finished_at: z.iso.datetime().nullable(),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
  interrupt_ids: z.array(z.string()).describe('The open interrupts in it, at any depth.'),
  iterations: z
    .object({
      total: z.int().nullable().describe('Null until it is known.'),
      statuses: z.record(z.string(), z.int()).describe('How many iterations have each status.'),
      graph: z.looseObject({}).describe('The body, where each node has `statuses` over all iterations.'),
    })
    .optional()
    .describe('Of a map or a loop.'),
  graph: z.looseObject({}).optional().describe('Of a flow: its own entry_node, nodes and edges, in this shape.'),
});

const Edge = z.object({
  from: z.string(),
  to: z.string(),
  on: z.literal('error').optional(),
  conditional: z.boolean(),
  taken: z.boolean().nullable().describe('Null until it is decided.'),
});

const RunWorkflow = z
  .object({
    run_id: z.string(),
    agent_code: z.string(),
    workflow_version: z.int().nullable().describe("Null for an agent or a flow of the app's code."),
    definition_checksum: z.string(),
    status: z.enum(RUN_STATUSES),
    entry_node: z.string(),
    nodes: z.array(Node),
    edges: z.array(Edge),
  })
  .meta({ id: 'RunWorkflow' });

export const RUN_WORKFLOW_ROUTE = jsonRoute({
  method: 'get',
  path: '/api/runs/:id/workflow',
  summary: "Read a run's graph, with the state of each node.",
  permission: 'run:read',
  response: RunWorkflow,
  params: RunParams,
  query: AtVersion,
  async handle({ caller, params, query }, dependencies) {
    const { context } = dependencies;
    const run = await findRunAt(dependencies, caller, params.id, query.version);
    if (!run.ok) return run;
    return ok({ data: runWorkflow(run.value, context.definitions.of(run.value.origin.definitionChecksum)) });
  },
});
