import type { AgentLoopConfig, Definition } from '../../aggregates/definition/definition.ts';
import { isJsonObject, type Json } from '../../aggregates/json.ts';
import { missingScopes } from '../../aggregates/principal.ts';
import { builtInOf } from '../../aggregates/run/built-ins/index.ts';
import { catalogKeyOf } from '../../aggregates/run/catalog-key.ts';
import type { Verdict } from '../../aggregates/run/commands.ts';
import type { ErrorCode } from '../../aggregates/run/events.ts';
import { isWithheld } from '../../aggregates/run/inheriting/effects.ts';
import { actorOf } from '../../aggregates/run/inheriting/heirlooms.ts';
import { configOf } from '../../aggregates/run/next/loop-config.ts';
import { toolOf } from '../../aggregates/run/nodes.ts';
import type { Call, Run, Step } from '../../aggregates/run/state.ts';
import type { Thread } from '../../aggregates/thread/state.ts';
import { aboutRun, withFields } from '../../projections/log-fields.ts';
import { historyOf } from '../../projections/memory/history.ts';
import { recollect } from '../../projections/memory/remember.ts';
import type { Ruling } from '../authoring/agent.ts';
import type { CompiledAgent } from '../authoring/compile.ts';
import { isRepeatable, type Tool } from '../authoring/tool.ts';
import type { HideSecrets } from '../secrets.ts';
import { nodeContextOf } from './node-context.ts';
import { askOwnMemory } from './own-memory.ts';
import { registryQuestion } from './routing.ts';
import type { Surroundings } from './surroundings.ts';
import { toolCodeOf } from './tool-code.ts';
import { parseInput } from './tool-input.ts';
import { answerWithin, describeThrown, remark, toolCallOf } from './user-code.ts';
import { persistently } from './waiting.ts';

/** `asking` names the piece of the user's code whose turn it is, so that a throw or a silence can be laid at its door. */
type Inquiry = {
  agent: CompiledAgent | undefined;
  tool: Tool | undefined;
  definition: Definition;
  run: Run;
  step: Step;
  asking: string;
  blamed: ErrorCode;
};

const refuse = (code: ErrorCode, message: string): Verdict => ({ ruling: 'refuse', error: { code, message } });

/** Anything that is not clearly a yes is a no. */
function verdictOf(ruling: Ruling): Verdict {
  if (ruling === undefined || ruling === 'allow') return { ruling: 'allow' };
  if (ruling === 'ask') return { ruling: 'ask' };
  if (isJsonObject(ruling) && 'deny' in ruling) return refuse('denied', `The call was denied: ${String(ruling.deny)}`);
  if (isJsonObject(ruling) && 'ask' in ruling) return { ruling: 'ask', reason: String(ruling.ask) };
  return refuse('guard_error', "The approve hook must give 'allow', 'ask', { ask: text } or { deny: reason }.");
}

async function askHooks(inquiry: Inquiry, input: Json): Promise<Verdict> {
  const { agent, definition, run, step } = inquiry;
  inquiry.asking = 'The approve hook';
  const verdict = verdictOf(agent?.code.approve && (await agent.code.approve(toolCallOf(run, step, input))));
  if (verdict.ruling !== 'allow') return verdict;
  inquiry.asking = `The approval function of ${step.name}`;
  const { approval = false } = inquiry.tool ?? {};
  const needed =
    typeof approval === 'function'
      ? await approval(structuredClone(input), nodeContextOf(run, definition, step))
      : approval;
  return { ruling: needed === false ? 'allow' : 'ask' };
}

async function judgeCall(inquiry: Inquiry, call: Call): Promise<Verdict> {
  const { agent, tool, run, step } = inquiry;
  // The Run refuses these by itself.
  if (!call.runner || (call.id !== undefined && !isJsonObject(call.proposed))) return { ruling: 'allow' };
  if ((call.runner === 'service' || call.runner === 'mcp') && !tool) {
    return refuse('tool_gone', `The tool ${step.name} no longer exists: it was removed after this run began.`);
  }
  inquiry.asking = `The input schema of ${step.name}`;
  const schema = call.runner === 'flow' ? agent?.flowInputs.get(step.name) : (builtInOf(step) ?? tool)?.input;
  const parsed = schema ? await parseInput(schema, run, step) : { input: call.proposed };
  if ('why' in parsed) return refuse('invalid_input', parsed.why);
  const { input } = parsed;
  // What the hooks decided about this input is on record, and stands.
  const isDecided = call.checked && (call.approved || step.attempt > 0);
  const verdict: Verdict = isDecided
    ? { ruling: 'allow' }
    : await askHooks(inquiry, call.checked ? (step.input ?? null) : input);
  return verdict.ruling === 'refuse'
    ? verdict
    : { input, mayRunAgain: !!tool && isRepeatable(tool), isReadOnly: tool?.readOnly, ...verdict };
}

async function writeInstructions({ agent, run }: Inquiry): Promise<Verdict> {
  const source = agent?.code.instructions ?? '';
  const instructions = typeof source === 'function' ? await source(structuredClone(actorOf(run))) : source;
  return typeof instructions === 'string'
    ? { ruling: 'allow', instructions }
    : refuse('instructions_error', 'The instructions function must give text.');
}

/** What a loop begins with: its instructions, unless they are pinned, and what its memory decides. */
async function prepareLoop(inquiry: Inquiry, thread: Thread | undefined): Promise<Verdict> {
  const { agent, definition, run, step } = inquiry;
  const config = configOf(run, definition, step);
  const verdict: Verdict = config.instructions === null ? await writeInstructions(inquiry) : { ruling: 'allow' };
  if (verdict.ruling === 'refuse' || !decidesAtStart(config)) return verdict;
  inquiry.asking = 'The memory function';
  inquiry.blamed = 'memory_error';
  const history = historyOf(run, thread);
  const own = config.memory?.isCustom && agent?.code.memory;
  if (typeof own !== 'function') return { ...verdict, memory: recollect(history, config) };
  const choice = await askOwnMemory(own, run, history);
  return 'why' in choice ? refuse('memory_error', choice.why) : { ...verdict, ...choice };
}

const decidesAtStart = ({ memory }: AgentLoopConfig): boolean =>
  !!(memory?.summarize || memory?.recall || memory?.isCustom);

/** Whether `gatherVerdict` must be given the run's thread. */
export const readsThread = ({ context }: Surroundings, run: Run, step: Step): boolean =>
  step.kind === 'agent_loop' &&
  decidesAtStart(configOf(run, context.definitions.of(run.origin.definitionChecksum), step));

function fitToRecord(verdict: Verdict, hideSecrets: HideSecrets): Verdict {
  if (verdict.ruling === 'refuse') return refuse(verdict.error.code, remark(verdict.error.message, hideSecrets));
  const { reason, instructions, notes } = verdict;
  if (!reason && !instructions && !notes) return verdict;
  return {
    ...verdict,
    reason: reason && remark(reason, hideSecrets),
    instructions: instructions && hideSecrets(instructions),
    notes: notes?.map((note) => hideSecrets(note)),
  };
}

/**
 * A call counts once, when it first gets past the other verdicts, so that a caller who may not make it uses up nobody's
 * share. One that a person has approved, or that runs again, has been counted.
 */
async function throttled({ throttles }: Judges, { tool, run, step }: Inquiry, verdict: Verdict): Promise<Verdict> {
  if (!tool || verdict.ruling === 'refuse' || step.attempt > 0 || step.waitCount > 0) return verdict;
  if (missingScopes(actorOf(run), step.requiredScopes ?? []).length > 0) return verdict;
  if (!tool.readOnly && isWithheld(run, step.name)) return verdict;
  const error = await throttles?.admit(step.name, tool);
  return error ? { ruling: 'refuse', error } : verdict;
}

/** All that it takes to ask the user's code. A replay has no throttles. */
export type Judges = Pick<Surroundings, 'catalog' | 'logger' | 'hideSecrets'> & {
  context: Pick<Surroundings['context'], 'timers' | 'limits'>;
  throttles?: Surroundings['throttles'];
};

export type Matter = Pick<Inquiry, 'definition' | 'run' | 'step' | 'tool'> & { thread?: Thread };

/** Code that fails or hangs refuses the step. */
export async function askCode(judges: Judges, matter: Matter, stopped?: AbortSignal): Promise<Verdict> {
  const { context, catalog, logger, hideSecrets } = judges;
  const { definition, run, step, tool, thread } = matter;
  const config = step.kind === 'agent_loop' && configOf(run, definition, step);
  if (config ? config.instructions !== null && !decidesAtStart(config) : !step.call) return { ruling: 'allow' };
  const inquiry: Inquiry = {
    agent: catalog.find(catalogKeyOf(run.origin)),
    tool,
    definition,
    run,
    step,
    asking: 'The instructions function',
    blamed: step.call ? 'guard_error' : 'instructions_error',
  };
  const timeoutMs = toolOf(run, definition, step)?.timeoutMs ?? context.limits.toolTimeoutMs;
  try {
    const judging = step.call ? judgeCall(inquiry, step.call) : prepareLoop(inquiry, thread);
    const verdict = await answerWithin(context.timers, timeoutMs, judging, stopped);
    if (verdict) return fitToRecord(await throttled(judges, inquiry, verdict), hideSecrets);
    const limit = step.call ? "the tool's timeoutMs, by default LIMIT_TOOL_TIMEOUT_MS" : 'LIMIT_TOOL_TIMEOUT_MS';
    return refuse(inquiry.blamed, `${inquiry.asking} gave no answer within ${timeoutMs} ms (${limit}).`);
  } catch (thrown) {
    logger.warn({ ...aboutRun(run), step: step.path }, `${inquiry.asking} threw.`);
    return refuse(inquiry.blamed, `${inquiry.asking} threw: ${describeThrown(thrown, hideSecrets)}`);
  }
}

/** Asks today's code, and the registry, about a step that is ready. Once `stopped` aborts, its verdict is void. */
export async function gatherVerdict(
  surroundings: Surroundings,
  run: Run,
  step: Step,
  stopped: AbortSignal,
  thread?: Thread,
): Promise<Verdict> {
  const definition = surroundings.context.definitions.of(run.origin.definitionChecksum);
  const tool = step.call && (await toolCodeOf(surroundings, run, step, stopped));
  const verdict = await askCode(surroundings, { definition, run, step, tool, thread }, stopped);
  const question =
    verdict.ruling !== 'refuse' && registryQuestion(surroundings.context, run, definition, step, verdict);
  if (!question) return verdict;
  const { context, logger } = surroundings;
  return persistently({ timers: context.timers, logger: withFields(logger, aboutRun(run)), signal: stopped }, question);
}
