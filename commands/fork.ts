import { agentNotFound } from '../aggregates/agent/access.ts';
import type { Definition } from '../aggregates/definition/definition.ts';
import { isAgent, toolsIn } from '../aggregates/definition/graph.ts';
import { digest } from '../aggregates/digest.ts';
import { asText, type Json, nestsDeeperThan } from '../aggregates/json.ts';
import { problemsAgainst } from '../aggregates/json-schema.ts';
import { parseModelName } from '../aggregates/model-name.ts';
import { administers, missingScopes, type Principal } from '../aggregates/principal.ts';
import { invalid, nestedTooDeep, ok, problemsUnder, type Result, refused } from '../aggregates/refusal.ts';
import { catalogKeyOf } from '../aggregates/run/catalog-key.ts';
import type { Source } from '../aggregates/run/inheriting/bequeath.ts';
import { heirloomsOfFork } from '../aggregates/run/inheriting/for-fork.ts';
import { actorOf } from '../aggregates/run/inheriting/heirlooms.ts';
import type { Bequest, Ending } from '../aggregates/run/inheriting/heritage.ts';
import { configOf, loopAround } from '../aggregates/run/next/loop-config.ts';
import { pathsAbove, type Run, type Step } from '../aggregates/run/state.ts';
import { stepsInOrder } from '../aggregates/run/transcript.ts';
import type { TraceContext } from '../aggregates/trace-context.ts';
import { findAgent, isOfApp, storedAgent } from './agents/find.ts';
import type { Context } from './context.ts';
import { recordDerived } from './derive/record.ts';
import { derivedOrigin, findSource } from './derive/source.ts';
import type { CatalogEntry } from './ports.ts';
import type { Started } from './start/record.ts';

type ForkRequest = Partial<TraceContext> & {
  /** The first step that is not taken from the record. Without it, none is. */
  step?: string;
  instructions?: string;
  /** `provider/name`, or a name at the usual provider. */
  model?: string;
  /** Takes the place of that step's output. */
  result?: Json;
  /** By default `pinned`: the definition that the run had. */
  code?: 'pinned' | 'current';
  /** Tools and agents that may have their effect. */
  allowTools?: string[];
  /** Sending the same id and request again gives the first fork. */
  newRunId?: string;
  triggerType?: 'fork' | 'eval';
};

const MAX_STEPS_LISTED = 50;

function stepNamed(run: Run, path: string): Result<Step> {
  const step = run.steps.get(path);
  if (step && step.kind !== 'question') return ok(step);
  const paths = stepsInOrder(run).flatMap((each) => (each.kind === 'question' ? [] : each.path));
  const more = paths.length > MAX_STEPS_LISTED ? `, and ${paths.length - MAX_STEPS_LISTED} more` : '';
  return invalid({
    field: 'step',
    reason: `must be one of the run's steps: ${paths.slice(0, MAX_STEPS_LISTED).join(', ')}${more}`,
  });
}

function editedEnding(
  { limits }: Context,
  { run, definition }: Source,
  step: Step | undefined,
  output: Json,
): Result<Ending> {
  if (!step) return invalid({ field: 'result', reason: 'needs the step whose output it replaces' });
  if (nestsDeeperThan(output, limits.jsonDepth)) return nestedTooDeep('result', limits.jsonDepth);
  const isTurn = step.kind === 'model';
  const schema = isTurn
    ? step.summarizes === undefined && configOf(run, definition, loopAround(run, step)).outputSchema
    : run.waits.find(({ path }) => path === step.path)?.question?.responseSchema;
  const problems = schema ? problemsAgainst(schema, output) : [];
  if (problems.length > 0) return invalid(...problemsUnder('result', problems));
  const text = asText(output);
  return ok(
    isTurn
      ? { status: 'success', output: schema ? output : text, parts: [{ type: 'text', text }] }
      : { status: 'success', output },
  );
}

/** New instructions are for the loop that the step is in. With pinned code, an agent otherwise keeps those that it had. */
function instructionsOf(
  { run, definition }: Source,
  from: Step | undefined,
  request: ForkRequest,
): Result<Bequest['instructions']> {
  const loops = stepsInOrder(run).filter(({ kind }) => kind === 'agent_loop' || kind === 'llm');
  const { instructions: text, code } = request;
  if (text === undefined) {
    if (code === 'current') return ok(undefined);
    const written = isAgent(definition) ? loops[0]?.loop?.instructions : undefined;
    return ok(
      run.heritage?.instructions ?? (written === undefined ? undefined : { path: loops[0]?.path, text: written }),
    );
  }
  const around = from && [from.path, ...pathsAbove(from.path)].find((path) => run.steps.get(path)?.loop);
  const nodes = new Map(loops.map(({ name, path }) => [name, path]));
  const path = around ?? (nodes.size === 1 ? loops[0]?.path : undefined);
  if (path !== undefined) return ok({ path, text });
  const choice = nodes.size === 0 ? 'this run has none' : `fork at one of ${[...nodes.values()].join(', ')}`;
  return invalid({ field: 'instructions', reason: `are for one step that asks a model: ${choice}` });
}

/** A fork acts as the run's person, which must not lend an admin scopes that they lack. */
async function checkAllowed(
  context: Context,
  who: Principal,
  { graph }: Definition,
  names: readonly string[],
): Promise<Result<void>> {
  const tools = [...toolsIn(graph)];
  for (const name of names) {
    const tool = tools.find((each) => each.name === name);
    if (!tool && !isOfApp(context, name) && (await storedAgent(context, name)).status === 'new') {
      const known = [...new Set(tools.map((each) => each.name))].join(', ');
      return invalid({
        field: 'allow_tools',
        reason: `${name.slice(0, 100)} is no agent, and none of the run's tools: ${known}`,
      });
    }
    const missing = missingScopes(who, tool?.scopes ?? []);
    if (missing.length > 0) return refused('AUTH_FORBIDDEN', `To allow ${name} you need ${missing.join(', ')}.`);
  }
  return ok(undefined);
}

function agentOf(
  context: Context,
  { run, definition }: Source,
  code: ForkRequest['code'],
): Promise<Result<CatalogEntry>> | Result<CatalogEntry> {
  const { agentCode, definitionChecksum: checksum, workflowVersion } = run.origin;
  if (code === 'current') return findAgent(context, actorOf(run), agentCode);
  if (!context.catalog.find(catalogKeyOf(run.origin))) return agentNotFound(agentCode);
  return ok({ definition, checksum, workflowVersion });
}

/**
 * A trial of what would have happened otherwise. It belongs to the admin who makes it, since its instructions and
 * results are whatever they like, and it adds nothing to the run or its thread.
 */
export async function forkRun(
  context: Context,
  who: Principal,
  sourceId: string,
  request: ForkRequest,
): Promise<Result<Started>> {
  const { newRunId, traceId, traceparent, triggerType = 'fork', ...asked } = request;
  const { step, model, result, code, allowTools: allowedTools = [] } = asked;
  const source = await findSource(context, who, sourceId, 'forked');
  if (!source.ok) return source;
  const { run } = source.value;
  if (!administers(who, run.principal)) return refused('AUTH_FORBIDDEN', 'Only an admin can fork a run.');
  const from = step === undefined ? ok(undefined) : stepNamed(run, step);
  if (!from.ok) return from;
  const edited = result === undefined ? ok(undefined) : editedEnding(context, source.value, from.value, result);
  if (!edited.ok) return edited;
  const instructions = instructionsOf(source.value, from.value, request);
  if (!instructions.ok) return instructions;
  const agent = await agentOf(context, source.value, code);
  if (!agent.ok) return agent;
  const allowed = await checkAllowed(context, who, agent.value.definition, allowedTools);
  if (!allowed.ok) return allowed;

  const given = {
    runId: newRunId ?? context.ids.uuid(),
    triggerType,
    requestDigest: digest([run.id, asked]),
    traceId,
    traceparent,
  };
  const { threadId, history } = run.origin;
  return recordDerived(context, source.value, {
    agent: agent.value,
    origin: {
      ...derivedOrigin(context, run, agent.value, given),
      ...(model !== undefined && { provider: undefined, model: undefined, ...parseModelName(model) }),
      source: { runId: run.id, step },
      history: threadId === undefined ? history : { threadId, head: run.head },
      rehearsal: { allowedTools },
    },
    principal: who,
    bequest: {
      steps: heirloomsOfFork(source.value, { from: from.value, edited: edited.value, allowed: allowedTools }),
      unknownCalls: run.unknownCalls,
      actsAs: actorOf(run),
      instructions: instructions.value,
    },
  });
}
