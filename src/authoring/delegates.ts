import type { AgentLoopConfig, Definition, Graph } from '../../aggregates/definition/definition.ts';
import { quoted } from '../../aggregates/expression/problem.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { DEFAULT_TIMEOUT_MS } from '../../aggregates/workflow/node-types/calls.ts';
import { nearestName } from '../../aggregates/workflow/problems.ts';
import type { Agent, App } from './agent.ts';
import { mistake } from './check-options.ts';

type Listed = { name: string; description?: string };

/** The app's agents and flows, by name, each with what a model is told of it, if that is known. */
export type Colleagues = ReadonlyMap<string, string | undefined>;

/** Some of them have not been checked yet. */
const listedIn = ({ agents = [], flows = [] }: App): Listed[] =>
  [...agents, ...flows].filter((each) => typeof each?.name === 'string');

export function describeColleague(description: string, inputSchema?: JsonObject): string {
  if (!inputSchema) return description;
  const { $schema: _draft, ...form } = inputSchema;
  const what = form.type === 'string' ? 'text' : 'JSON';
  return `${description} Its task must be ${what} that fits ${JSON.stringify(form)}`.trim();
}

export function colleaguesOf(app: App, flows: readonly Definition[]): Colleagues {
  const colleagues = new Map(listedIn(app).map(({ name, description = '' }) => [name, description]));
  for (const { agentCode, description, inputSchema } of flows) {
    if (inputSchema) colleagues.set(agentCode, describeColleague(description, inputSchema));
  }
  return colleagues;
}

export function compileDelegates(
  { name: own, delegates }: Agent,
  colleagues: Colleagues,
  subject: string,
  limits: Limits,
): AgentLoopConfig['delegation'] {
  if (!delegates) return undefined;
  const others = [...colleagues.keys()].filter((name) => name !== own);
  const agents = new Map<string, string | undefined>();
  for (const given of delegates) {
    const { name, description }: Listed = typeof given === 'string' ? { name: given } : given;
    if (name === own) throw mistake(subject, 'delegates: it cannot delegate to itself');
    // Any other name may be that of an agent in the registry, which cannot be known here.
    const meant = typeof given === 'string' && !colleagues.has(name) ? nearestName(name, others) : undefined;
    if (meant !== undefined) {
      const otherwise = `If it is in the registry, write { name: '${name}' }`;
      throw mistake(subject, `delegates: there is no ${quoted(name)}. Did you mean ${quoted(meant)}? ${otherwise}`);
    }
    agents.set(name, colleagues.get(name) || (description ?? colleagues.get(name)));
  }
  return {
    agents: [...agents].map(([name, description]) => ({ name, description })),
    requestTimeoutMs: DEFAULT_TIMEOUT_MS,
    deadlineMs: limits.delegationTimeoutMs,
  };
}

function* targetsIn({ nodes }: Graph): Generator<string | undefined> {
  for (const { config } of nodes) {
    if ('graph' in config) yield* targetsIn(config.graph);
    if ('target' in config) yield config.target;
    if ('members' in config) yield* config.members.map(({ target }) => target);
    if ('delegation' in config) yield* config.delegation?.agents.map(({ name }) => name) ?? [];
    for (const { graph } of 'tools' in config ? config.tools : 'tool' in config ? [config.tool] : []) {
      if (graph) yield* targetsIn(graph);
    }
  }
}

/** The agents that the app delegates to and does not have, each with a warning for when the registry lacks it too. */
export function strangersOf(
  app: App,
  served: Iterable<{ definition: Definition }>,
): { name: string; warning: string }[] {
  const names = listedIn(app).map(({ name }) => name);
  return [...served].flatMap(({ definition: { agentCode, graph } }) =>
    [...new Set(targetsIn(graph))].flatMap((name) => {
      if (name === undefined || names.includes(name)) return [];
      const meant = nearestName(name, names);
      const advice = meant === undefined ? 'It must be in the registry by then.' : `Did you mean ${quoted(meant)}?`;
      return [{ name, warning: `${agentCode} delegates to ${quoted(name)}, which the app does not have. ${advice}` }];
    }),
  );
}
