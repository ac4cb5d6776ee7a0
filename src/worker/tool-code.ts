import { z } from 'zod';
import type { ToolDefinition } from '../../aggregates/definition/definition.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import { problemsAgainst } from '../../aggregates/json-schema.ts';
import { marksOf, partsOf } from '../../aggregates/mcp-server/tools.ts';
import { catalogKeyOf } from '../../aggregates/run/catalog-key.ts';
import { toolOf } from '../../aggregates/run/nodes.ts';
import { traceparentOf } from '../../aggregates/run/span-ids.ts';
import type { Run, Step } from '../../aggregates/run/state.ts';
import { aboutRun, withFields } from '../../projections/log-fields.ts';
import type { ServerTool, ToolMarks } from '../authoring/mcp-server.ts';
import type { Tool } from '../authoring/tool.ts';
import type { Surroundings } from './surroundings.ts';
import { persistently } from './waiting.ts';

export function serverTool({ inputSchema }: ToolDefinition, marks: ToolMarks, run: ServerTool['run']): Tool {
  const input = z.custom<JsonObject>().superRefine((value, context) => {
    for (const { field, reason } of problemsAgainst(inputSchema, value)) {
      context.addIssue({ code: 'custom', path: [field], message: reason });
    }
  });
  return { ...marks, input, run } as Tool;
}

/**
 * Today's code for the step's tool, if there still is any. An MCP tool's is made from the schema that the run is
 * pinned to and today's marks, so it is there whether or not its server is.
 */
function ownCodeOf(
  { context, catalog, logger, codeServers, registeredServers, sampling }: Surroundings,
  run: Run,
  step: Step,
  signal: AbortSignal,
): Tool | undefined | Promise<Tool | undefined> {
  const agent = catalog.find(catalogKeyOf(run.origin));
  const pinned =
    step.call?.runner === 'mcp' && toolOf(run, context.definitions.of(run.origin.definitionChecksum), step);
  if (!pinned) return agent?.tools.get(step.name);
  const [serverName, name] = partsOf(step.name);
  const traceparent = traceparentOf(run, step, sampling);
  const serverId = pinned.mcp?.serverId;
  if (serverId !== undefined) {
    const patience = { timers: context.timers, logger: withFields(logger, aboutRun(run)), signal };
    const loading = persistently(patience, () => context.mcpServers.load(serverId));
    return loading.then((server) => {
      const marks = marksOf(server.details.marks, name);
      return (
        marks &&
        serverTool(pinned, marks, (input, call) =>
          registeredServers.call(server, name, input, { ...call, traceparent }),
        )
      );
    });
  }
  const server = agent?.servers.get(serverName);
  const marks = server && marksOf(server.tools, name);
  return (
    marks &&
    serverTool(pinned, marks, (input, call) => codeServers.linkTo(server).call(name, input, { ...call, traceparent }))
  );
}

/** The tool as it is to be guarded and run. A test's stub replaces only its `run`. */
export const toolCodeOf: typeof ownCodeOf = (surroundings, run, step, signal) => {
  const code = ownCodeOf(surroundings, run, step, signal);
  const stub = surroundings.catalog.standIns.stubs?.get(step.name);
  return stub ? Promise.resolve(code).then((tool) => tool && { ...tool, run: stub }) : code;
};
