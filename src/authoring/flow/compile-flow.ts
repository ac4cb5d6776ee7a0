import type { Definition, Graph, ToolDefinition } from '../../../aggregates/definition/definition.ts';
import { checksum } from '../../../aggregates/digest.ts';
import { toJson } from '../../../aggregates/json.ts';
import type { Limits } from '../../../aggregates/limits.ts';
import { compileWorkflow, type WorkflowEnvironment } from '../../../aggregates/workflow/compile.ts';
import { describeWorkflowProblem } from '../../../aggregates/workflow/problems.ts';
import { SetupError } from '../../setup-error.ts';
import { type CompiledTool, compileServices, definitionOfTool, shownToModels } from '../compile-tools.ts';
import { type CompiledAgent, withCodeOf } from '../compiled.ts';
import { type Listed, serversAmong, toolsOfServer, unlistedTool } from '../mcp-server.ts';
import { modelNamesOf } from '../model-names.ts';
import { parseWith, type Schema } from '../schema.ts';
import type { Service } from '../tool.ts';
import { readWorkflowFile } from '../workflow-file.ts';
import type { FlowCode } from './flow.ts';
import type { SomeFlow } from './signature.ts';
import type { StepList } from './step-list.ts';
import { Translation } from './translate.ts';

/** A flow as something to call, with its code. A flow that has problems of its own has none. */
export type Callee = { tool: ToolDefinition; compiled?: CompiledAgent } | { problem: string };

/** What a flow can name besides what it lists itself. */
export type Neighbours = {
  limits: Limits;
  listed: Listed;
  services: readonly Service[];
  flows: readonly SomeFlow[];
  call(flow: SomeFlow): Callee;
};

function fileAt(location: string | URL, subject: string): unknown {
  try {
    return readWorkflowFile(location);
  } catch (cause) {
    throw new SetupError(`${subject}: ${(cause as Error).message}`, { cause });
  }
}

function sourceOf({ name, prompt, output, services, graph, steps }: FlowCode, translation: Translation): unknown {
  if (typeof graph === 'string' || graph instanceof URL) return fileAt(graph, `Flow ${name}: graph`);
  if (graph !== undefined) return graph;
  const oneStep = (start: StepList) => start.llm(name === 'start' ? 'prompt' : name, { prompt, output, services });
  return translation.workflowOf(steps ?? oneStep);
}

/** Written into the nodes, so that a flow keeps its model when another calls it. */
function giveModel(graph: Graph, { name, model }: FlowCode, nodes: Translation['nodes']): void {
  for (const node of graph.nodes) {
    if ('graph' in node.config) giveModel(node.config.graph, { name, model }, nodes);
    if (node.type !== 'llm' || node.config.model !== null || nodes.get(node.config.codeName ?? '')?.model) continue;
    node.config.model = modelNamesOf(model) ?? null;
    if (model && node.config.model === null) {
      node.config.codeName ??= name;
      nodes.set(node.config.codeName, { ...nodes.get(node.config.codeName), model });
    }
  }
}

const inputParser =
  (schema: Schema): CompiledAgent['parseInput'] =>
  async (input) => {
    try {
      const parsed = await parseWith(schema, structuredClone(input));
      return parsed.problems ? parsed : { value: toJson(parsed.value) };
    } catch {
      return { problems: [{ field: '', reason: "made the flow's input schema throw" }] };
    }
  };

function toolsOf(code: FlowCode, translation: Translation, { limits, listed, services }: Neighbours) {
  const subject = `Flow ${code.name}`;
  const own = [...new Set([...(code.services ?? []), ...translation.services])];
  const all = [...own, ...services.filter(({ name }) => !own.some((service) => service?.name === name))];
  const tools = new Map(compileServices(all, subject, limits).map((tool) => [tool.definition.name, tool]));
  const ofService = (name: string): CompiledTool[] => [...tools.values()].filter(({ service }) => service === name);
  const byService = new Map(all.map(({ name }) => [name, ofService(name).map(({ definition }) => definition)]));
  const servers = serversAmong(all);
  for (const [name, server] of servers) byService.set(name, toolsOfServer(server, listed, limits));
  for (const [key, step] of translation.functions) {
    const definition = definitionOfTool(code.name, key, step, {}, limits);
    if (tools.has(definition.name)) {
      translation.problems.push({
        node: key,
        field: 'key',
        reason: `A service has a tool ${definition.name} too. Rename one.`,
      });
    }
    tools.set(definition.name, { definition, code: step, service: code.name });
  }
  return { tools, byService, servers };
}

/** Throws a SetupError that lists all that is wrong with it. */
export function compileFlow(code: FlowCode, neighbours: Neighbours): CompiledAgent {
  const { limits } = neighbours;
  const subject = `Flow ${code.name}`;
  const translation = new Translation(code.name);
  const source = sourceOf(code, translation);
  const { tools, byService, servers } = toolsOf(code, translation, neighbours);
  const flows = [...translation.flows, ...neighbours.flows];
  const callees = new Set<CompiledAgent>();
  const environment: WorkflowEnvironment = {
    limits,
    tool: (service, name) =>
      tools.get(`${service}.${name}`)?.definition ??
      byService.get(service)?.find((tool) => tool.name === `${service}.${name}`) ??
      unlistedTool(servers.get(service), name, limits),
    service: (name) => byService.get(name),
    flow(name) {
      // Each is compiled, so that two flows with one name are noticed.
      const [callee] = flows.filter((flow) => flow?.name === name).map(neighbours.call);
      if (!callee || 'problem' in callee) return callee;
      if (callee.compiled) callees.add(callee.compiled);
      return callee.tool;
    },
    names: { services: [...byService.keys()], flows: flows.map((flow) => String(flow?.name)) },
  };
  const compiled = compileWorkflow(source, environment);
  const found = 'problems' in compiled ? compiled.problems : [];
  const problems = [
    ...translation.problems,
    ...(code.graph === undefined ? found.map((each) => translation.asWritten(each)) : found),
  ];
  if (problems.length > 0 || !('graph' in compiled)) {
    throw new SetupError(
      problems.map((each) => `${subject}: ${describeWorkflowProblem(each)}`.replace(/(?<![.?])$/, '.')),
    );
  }
  giveModel(compiled.graph, code, translation.nodes);
  const definition: Definition = {
    agentCode: code.name,
    description: code.description ?? '',
    scopes: [...(code.scopes ?? [])],
    onBusy: code.onBusy ?? 'queue',
    inputSchema: code.input && shownToModels(code.input, subject, 'input'),
    stepLimit: limits.runSteps,
    sizeLimit: limits.runCharacters,
    graph: compiled.graph,
  };
  const own = {
    definition,
    checksum: checksum(definition),
    parseInput: code.input && inputParser(code.input),
    code,
    tools: new Map([...tools].map(([name, tool]) => [name, tool.code])),
    servers,
    flowInputs: new Map(code.input ? [[flowToolName(code.name), code.input]] : []),
    nodes: translation.nodes,
  };
  return withCodeOf(callees, own, subject);
}

export const flowToolName = (name: string): string => `flow.${name}`;
