import { type AgentLoopConfig, type Definition, FRONTEND_SERVICE } from '../../definition/definition.ts';
import { isJsonObject, type Json, nestsDeeperThan, parseJson, toJson } from '../../json.ts';
import { DEFAULT_LIMITS } from '../../limits.ts';
import { type CallPart, callsOf } from '../../message.ts';
import { outOfReminders } from '../built-ins/plan.ts';
import type { RunEvent } from '../events.ts';
import { openStepsOf } from '../plan.ts';
import { type Run, type Step, stepAt } from '../state.ts';
import { callOf, endedWith } from '../step-events.ts';
import { nextSummary } from '../summaries.ts';
import { configOf, exhausted } from './loop-config.ts';

/** How often a model may answer in a shape that the agent's `output` schema refuses. */
const MAX_INVALID_OUTPUTS = 3;

/** Broken arguments are kept as text, which the guards then refuse. */
function inputOf({ arguments: text }: CallPart): Json {
  const parsed = parseJson(text);
  // Parsing can give what the store cannot hold, such as the infinity of 1e999.
  return isJsonObject(parsed) && !nestsDeeperThan(parsed, DEFAULT_LIMITS.jsonDepth) ? toJson(parsed) : text;
}

function scheduleCall(
  run: Run,
  loop: Step,
  config: AgentLoopConfig,
  call: CallPart,
  path: string,
  at: string,
): RunEvent {
  const tool = config.tools.find(({ wireName, name }) => wireName === call.name || name === call.name);
  const content = { input: inputOf(call), calledAs: tool?.wireName ?? call.name };
  const scheduled = { type: 'StepScheduled', at, path, kind: 'tool', callId: call.callId, content } as const;
  if (tool) return { ...scheduled, ...callOf(tool) };
  if (loop.kind === 'agent_loop' && run.client.tools?.some(({ name }) => name === call.name)) {
    return { ...scheduled, name: `${FRONTEND_SERVICE}.${call.name}`, runner: 'frontend' };
  }
  // A name that the model made up is content, not a fact.
  return { ...scheduled, name: 'unknown' };
}

function mayTryAgain(run: Run, loop: Step, turn: Step): boolean {
  const isInvalid = (step: Step): boolean => step.error?.code === 'invalid_output';
  return isInvalid(turn) && loop.children.count((path) => isInvalid(stepAt(run, path))) < MAX_INVALID_OUTPUTS;
}

/** What follows from a model turn, unless that is another one. */
function afterTurn(run: Run, config: AgentLoopConfig, step: Step, turn: Step, at: string): RunEvent[] | undefined {
  const { path, loop } = step;
  if (turn.error) return mayTryAgain(run, step, turn) ? undefined : [endedWith(at, path, 'failed', turn.error)];
  const calls = callsOf(turn.parts ?? []);
  if (calls.length > 0) {
    const first = (loop?.calls ?? 0) + 1;
    return calls.map((call, index) => scheduleCall(run, step, config, call, `${path}/call-${first + index}`, at));
  }
  if (config.planReminders === undefined || openStepsOf(run.plan ?? []).length === 0) {
    return [{ type: 'StepEnded', at, path, status: 'success', outputFrom: turn.path }];
  }
  const failure = outOfReminders(run, step, config.planReminders);
  return failure && [endedWith(at, path, 'failed', failure)];
}

/** What an agent loop does once none of its steps is open: call the model, call its tools, or end. */
export function advanceLoop(run: Run, definition: Definition, step: Step, at: string): RunEvent[] {
  const config = configOf(run, definition, step);
  const { path, loop } = step;
  const lastPath = step.children.last();
  const last = lastPath === undefined ? undefined : stepAt(run, lastPath);
  const following = last?.kind === 'model' && last.summarizes === undefined && afterTurn(run, config, step, last, at);
  if (following) return following;
  const limit = exhausted(run, definition, step);
  if (limit) return [endedWith(at, path, 'failed', limit)];
  return [
    nextSummary(step, last, at) ?? {
      type: 'StepScheduled',
      at,
      path: `${path}/turn-${(loop?.turns ?? 0) + 1}`,
      kind: 'model',
      name: step.name,
    },
  ];
}
