import type { Definition } from '../../aggregates/definition/definition.ts';
import { mayRunAgain } from '../../aggregates/definition/definition.ts';
import { isJsonObject, type Json, toJson } from '../../aggregates/json.ts';
import { describeProblems, problemsOf } from '../../aggregates/refusal.ts';
import type { Verdict } from '../../aggregates/run/commands.ts';
import type { ErrorCode } from '../../aggregates/run/events.ts';
import { configOf, toolOf } from '../../aggregates/run/next/loop-config.ts';
import type { Call, Run, Step } from '../../aggregates/run/state.ts';
import type { Ruling } from '../authoring/agent.ts';
import type { CompiledAgent } from '../authoring/compile.ts';
import type { Tool } from '../authoring/tool.ts';
import type { Surroundings } from './surroundings.ts';
import { describeThrown, runContextOf, toolCallOf } from './user-code.ts';
import { TIMED_OUT, within } from './waiting.ts';

const refuse = (code: ErrorCode, message: string): Verdict => ({ ruling: 'refuse', error: { code, message } });

/** Anything that is not clearly a yes is a no. */
function verdictOf(ruling: Ruling): Verdict {
  if (ruling === undefined || ruling === 'allow') return { ruling: 'allow' };
  if (ruling === 'ask') return { ruling: 'ask' };
  if (isJsonObject(ruling) && 'deny' in ruling) return refuse('denied', `The call was denied: ${String(ruling.deny)}`);
  if (isJsonObject(ruling) && 'ask' in ruling) return { ruling: 'ask', reason: String(ruling.ask) };
  return refuse('guard_error', "The approve hook must give 'allow', 'ask', { ask: text } or { deny: reason }.");
}

async function askHooks(
  agent: CompiledAgent | undefined,
  tool: Tool | undefined,
  run: Run,
  step: Step,
  input: Json,
): Promise<Verdict> {
  const { approve } = agent?.code ?? {};
  const verdict = verdictOf(approve && (await approve(toolCallOf(run, step, input))));
  if (verdict.ruling !== 'allow') return verdict;
  const { approval = false } = tool ?? {};
  const needed = typeof approval === 'function' ? await approval(structuredClone(input), runContextOf(run)) : approval;
  return { ruling: needed === false ? 'allow' : 'ask' };
}

/** JSON drops a property that is undefined, and that is the only loss allowed. */
function survivesJson(value: unknown, json: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return value === json;
  if (typeof json !== 'object' || json === null || Object.getPrototypeOf(value) !== Object.getPrototypeOf(json)) {
    return false;
  }
  return Object.entries(value).every(([key, child]) => survivesJson(child, (json as Record<string, Json>)[key]));
}

async function judgeCall(agent: CompiledAgent | undefined, run: Run, step: Step, call: Call): Promise<Verdict> {
  // The Run refuses these by itself.
  if (!call.runner || !isJsonObject(call.proposed)) return { ruling: 'allow' };
  const tool = agent?.tools.get(step.name);
  let input: Json = call.proposed;
  if (call.runner === 'service') {
    if (!tool)
      return refuse('tool_gone', `The tool ${step.name} no longer exists: it was removed after this run began.`);
    const parsed = await tool.input.safeParseAsync(structuredClone(input));
    if (!parsed.success)
      return refuse('invalid_input', `Invalid arguments. ${describeProblems(problemsOf(parsed.error))}`);
    input = toJson(parsed.data);
    if (!survivesJson(parsed.data, input)) {
      return refuse(
        'invalid_input',
        `The input schema of ${step.name} makes a value that is not JSON. Convert it in run().`,
      );
    }
  }
  // What the hooks decided about this input is on record, and stands.
  const decided = call.checked && (call.approved || step.attempt > 0);
  const verdict: Verdict = decided
    ? { ruling: 'allow' }
    : await askHooks(agent, tool, run, step, call.checked ? (step.input ?? null) : input);
  const safety = { readOnly: tool?.readOnly ?? false, idempotent: tool?.idempotent ?? false };
  return verdict.ruling === 'refuse' ? verdict : { ...verdict, input, mayRunAgain: mayRunAgain(safety) };
}

async function judgeLoop(
  agent: CompiledAgent | undefined,
  definition: Definition,
  run: Run,
  step: Step,
): Promise<Verdict> {
  if (configOf(definition, step).instructions !== null) return { ruling: 'allow' };
  const source = agent?.code.instructions ?? '';
  const instructions = typeof source === 'function' ? await source(structuredClone(run.principal)) : source;
  if (typeof instructions !== 'string')
    return refuse('instructions_error', 'The instructions function must give text.');
  return { ruling: 'allow', instructions };
}

/** Asks today's code about a step that is ready. It never throws: code that fails or hangs refuses the step. */
export async function gatherVerdict(
  { context, catalog, logger, hideSecrets }: Surroundings,
  run: Run,
  step: Step,
): Promise<Verdict> {
  const agent = catalog.find(run.origin.agentCode);
  const definition = context.definitions.of(run.origin.definitionChecksum);
  const [code, asked] = step.call
    ? (['guard_error', 'A guard'] as const)
    : (['instructions_error', 'The instructions function'] as const);
  const timeoutMs = toolOf(run, definition, step)?.timeoutMs ?? context.limits.toolTimeoutMs;
  try {
    const judging = step.call ? judgeCall(agent, run, step, step.call) : judgeLoop(agent, definition, run, step);
    const verdict = await within(context.timers, timeoutMs, judging);
    return verdict === TIMED_OUT ? refuse(code, `${asked} gave no answer within ${timeoutMs} ms.`) : verdict;
  } catch (thrown) {
    logger.warn({ runId: run.id, step: step.path }, `${asked} threw.`);
    return refuse(code, `${asked} failed: ${describeThrown(thrown, hideSecrets)}`);
  }
}
