import { isInAudience } from '../../aggregates/agent/access.ts';
import { offersOf } from '../../aggregates/agent/capabilities.ts';
import type { Agent } from '../../aggregates/agent/state.ts';
import type { AgentCall, AgentLoopConfig, Definition } from '../../aggregates/definition/definition.ts';
import { isJsonObject, type Json, type JsonObject } from '../../aggregates/json.ts';
import type { RefusalCode } from '../../aggregates/refusal.ts';
import { isDelegate, isDelegateCall } from '../../aggregates/run/built-ins/delegate.ts';
import type { Verdict } from '../../aggregates/run/commands.ts';
import { agentCallOf, chainOf } from '../../aggregates/run/delegating/start.ts';
import type { ErrorCode } from '../../aggregates/run/events.ts';
import { actorOf } from '../../aggregates/run/inheriting/heirlooms.ts';
import { configOf, loopAround } from '../../aggregates/run/next/loop-config.ts';
import type { Run, Step } from '../../aggregates/run/state.ts';
import { storedAgent } from '../../commands/agents/find.ts';
import { routeFor } from '../../commands/agents/route.ts';
import type { Context } from '../../commands/context.ts';
import { describeColleague } from '../authoring/delegates.ts';
import { taskAsInput } from './task-input.ts';

type Passed = Exclude<Verdict, { ruling: 'refuse' }>;

/** `input` is held to the capability's schema. */
type Wanted = Pick<AgentCall, 'target' | 'capability'> & { input?: Json };

const ERROR_CODES: Partial<Record<RefusalCode, ErrorCode>> = {
  VALIDATION_FAILED: 'invalid_input',
  AUTH_FORBIDDEN: 'missing_scopes',
};

const refuse = (message: string, code: ErrorCode = 'no_route'): Verdict => ({
  ruling: 'refuse',
  error: { code, message },
});

function chainProblem(run: Run, target: string, maxDepth: number): string | undefined {
  const chain = chainOf(run);
  const path = [...chain, target].join(' → ');
  if (chain.includes(target)) return `The delegation would go in a circle: ${path}.`;
  return chain.length > maxDepth
    ? `The work would be handed on more than ${maxDepth} times (LIMIT_DELEGATION_DEPTH): ${path}.`
    : undefined;
}

async function withRoute(context: Context, run: Run, wanted: Wanted, verdict: Passed): Promise<Verdict> {
  const route = await routeFor(context, { ...wanted, principal: actorOf(run), sourceAgent: run.origin.agentCode });
  if (!route.ok) return refuse(route.refusal.message, ERROR_CODES[route.refusal.code]);
  const problem = chainProblem(run, route.value.agentCode, context.limits.delegationDepth);
  return problem === undefined ? { ...verdict, route: route.value } : refuse(problem);
}

/** `delegate` names no capability, so it gets the first. */
const taskSchemaOf = (agent: Agent): JsonObject | undefined => offersOf(agent)[0]?.content.inputSchema;

async function withTask(context: Context, run: Run, target: string, task: string, verdict: Passed): Promise<Verdict> {
  const schema = taskSchemaOf(await storedAgent(context, target));
  if (!schema) return withRoute(context, run, { target }, verdict);
  const input = taskAsInput(task, schema, context.limits.jsonDepth);
  return withRoute(context, run, { target, input }, { ...verdict, taskInput: input });
}

const undescribed = ({ delegation }: AgentLoopConfig): string[] =>
  delegation?.agents.flatMap(({ name, description }) => (description === undefined ? [name] : [])) ?? [];

async function withDescriptions(context: Context, run: Run, names: string[], verdict: Passed): Promise<Verdict> {
  const agents = await Promise.all(names.map((name) => storedAgent(context, name)));
  const shown = agents.filter((agent) => agent.status !== 'new' && isInAudience(actorOf(run), agent));
  const described = shown.map((agent) => [agent.agentCode, describeColleague(agent.description, taskSchemaOf(agent))]);
  return { ...verdict, delegates: Object.fromEntries(described) };
}

/** What the registry must add to a verdict, if anything. It reads the store, so it may have to be asked again. */
export function registryQuestion(
  context: Context,
  run: Run,
  definition: Definition,
  step: Step,
  verdict: Passed,
): (() => Promise<Verdict>) | undefined {
  if (step.kind === 'agent_loop') {
    const names = undescribed(configOf(run, definition, step));
    return names.length > 0 ? () => withDescriptions(context, run, names, verdict) : undefined;
  }
  if (isDelegateCall(step)) {
    const { to: target, task }: JsonObject = isJsonObject(verdict.input) ? verdict.input : {};
    const isAgent = isDelegate(configOf(run, definition, loopAround(run, step)), target);
    return isAgent ? () => withTask(context, run, target, String(task), verdict) : undefined;
  }
  const call = agentCallOf(run, definition, step);
  return call && (() => withRoute(context, run, { ...call, input: step.input ?? null }, verdict));
}
