import { isDeepStrictEqual } from 'node:util';
import { type Definition, mayRunAgain, type ToolDefinition } from '../../definition/definition.ts';
import { isJsonObject, type Json } from '../../json.ts';
import { missingScopes } from '../../principal.ts';
import { builtInOf } from '../built-ins/index.ts';
import type { Verdict } from '../commands.ts';
import { defer, repeatOfPending } from '../deferring/defer.ts';
import { callDigest, idempotencyKeyOf } from '../derived-ids.ts';
import type { Failure, RunEvent } from '../events.ts';
import { doubtAbout, isWithheld, withhold } from '../inheriting/effects.ts';
import { actorOf } from '../inheriting/heirlooms.ts';
import { nodeAt, toolOf } from '../nodes.ts';
import { type Call, type Run, type Step, wasInterrupted } from '../state.ts';
import { deadline, endedWith, leftUnknown, waitOpened } from '../step-events.ts';
import { configOf, exhausted, loopAround, mayHaveActed } from './loop-config.ts';

type Review = { run: Run; definition: Definition; step: Step; call: Call; tool?: ToolDefinition; verdict: Verdict };

type Guard = (review: Review) => Failure | undefined;

const isRuling = ({ code }: Failure): boolean => code === 'denied' || code === 'guard_error';

const input: Guard = ({ call, verdict }) => {
  if (!call.runner) return { code: 'unknown_tool', message: `There is no tool named ${call.calledAs.slice(0, 100)}.` };
  if (call.id !== undefined && !isJsonObject(call.proposed)) {
    return { code: 'invalid_input', message: 'The arguments are not a valid JSON object. Send the call again.' };
  }
  return verdict.ruling === 'refuse' && !isRuling(verdict.error) ? verdict.error : undefined;
};

const scopes: Guard = ({ run, tool }) => {
  const missing = missingScopes(actorOf(run), tool?.scopes ?? []);
  if (missing.length === 0) return undefined;
  return { code: 'missing_scopes', message: `The user may not use this tool. Missing scopes: ${missing.join(', ')}.` };
};

const offered: Guard = ({ run, definition, step, call }) => {
  const builtIn = builtInOf(step);
  return builtIn?.againstConfig?.(configOf(run, definition, loopAround(run, step)), builtIn.input.parse(call.proposed));
};

const plan: Guard = ({ run, step, call }) => {
  const builtIn = builtInOf(step);
  return builtIn?.againstPlan?.(run, builtIn.input.parse(call.proposed));
};

// A tool whose result no model turn is left to read must not run.
const stepsAndBudget: Guard = ({ run, definition, step, call }) => {
  if (call.id === undefined) return undefined;
  return exhausted(run, definition, loopAround(run, step));
};

const loopLimit: Guard = ({ run, definition, step, call }) => {
  if (call.id === undefined) return undefined;
  const limit = configOf(run, definition, loopAround(run, step)).loopLimit;
  if (call.ordinal <= limit) return undefined;
  const message = `This call was already made ${limit} times with the same arguments (loopLimit, by default LIMIT_EQUAL_TOOL_CALLS). Do something else.`;
  return { code: 'loop_limit', message };
};

const approveHook: Guard = ({ verdict }) => (verdict.ruling === 'refuse' ? verdict.error : undefined);

/** In order. Cancellation comes before them all: a run that is stopping has no step left to review. */
const GUARDS: readonly Guard[] = [input, offered, scopes, plan, stepsAndBudget, loopLimit, approveHook];

/** An attempt was cut off, and running it again is not known to be safe. */
function cutOff({ step, call, tool, verdict }: Review): boolean {
  if (!tool || call.cleared || !wasInterrupted(step)) return false;
  return verdict.ruling === 'refuse' ? !tool.readOnly : !(mayRunAgain(tool) && verdict.mayRunAgain);
}

function askAboutOutcome({ run, step, tool }: Review, at: string, why: string, parsed?: Json): RunEvent {
  const message = `${why} Check whether it took effect, then answer "retry", "done" or "failed".`;
  const content = { message, input: parsed };
  return waitOpened(run, step, at, { reason: 'tool_outcome_unknown', approverScope: tool?.approverScope, content });
}

/** `refused` says that the tool never ran, which is true only before its first attempt. */
function stopCall({ run, definition, step }: Review, failure: Failure, at: string): RunEvent {
  if (mayHaveActed(run, definition, step)) return leftUnknown(at, step.path, failure.message);
  return endedWith(at, step.path, step.attempt === 0 ? 'refused' : 'failed', failure);
}

/** Refuses a tool call, makes it wait, or starts it. Every call comes through here, each time it is about to run. */
export function guardCall(
  run: Run,
  definition: Definition,
  step: Step,
  call: Call,
  verdict: Verdict,
  at: string,
): RunEvent[] {
  const tool = toolOf(run, definition, step);
  const review: Review = { run, definition, step, call, tool, verdict };
  if (cutOff(review)) return [askAboutOutcome(review, at, `${step.name} was interrupted while it ran.`)];
  for (const guard of GUARDS) {
    const failure = guard(review);
    if (failure) return [stopCall(review, failure, at)];
  }

  const passed = verdict.ruling === 'refuse' ? undefined : verdict;
  const final = call.checked ? step.input : passed?.input === undefined ? call.proposed : passed.input;
  const parsed = call.checked || isDeepStrictEqual(final, call.proposed) ? undefined : final;
  const hasEffect = call.runner !== 'flow' && call.runner !== 'built_in' && !(tool?.readOnly && passed?.isReadOnly);
  if (hasEffect && step.attempt === 0 && isWithheld(run, step.name)) return withhold(review, step.name, at);
  const doubt = hasEffect && doubtAbout(review);
  const needsApproval = !!doubt || verdict.ruling === 'ask' || tool?.approval === 'always';
  const asks = !call.approved && step.attempt === 0 && needsApproval;
  const message = doubt ? `${doubt} Run this one too?` : (passed?.reason ?? `Allow ${step.name}?`);
  const request = { tool, input: final ?? null, message };
  const deferred = repeatOfPending(run, step, call, request.input, at) ?? (asks && defer(run, step, call, request, at));
  if (deferred) return deferred;
  const hasDoubts = Object.keys(run.unknownCalls).length > 0;
  if (hasDoubts && !call.cleared && step.attempt === 0 && callDigest(step.name, final) in run.unknownCalls) {
    return [askAboutOutcome(review, at, `The outcome of an earlier, equal call of ${step.name} is unknown.`, parsed)];
  }
  if (asks) {
    return [
      waitOpened(run, step, at, {
        reason: 'tool_call',
        approverScope: tool?.approverScope,
        expiresAt: deadline(at, tool?.approvalTimeoutMs),
        content: { message, input: parsed },
      }),
    ];
  }
  if (call.runner === 'frontend') return [waitOpened(run, step, at, { reason: 'frontend_tool' })];
  const builtIn = builtInOf(step);
  if (builtIn) {
    const config = configOf(run, definition, loopAround(run, step));
    return builtIn.begin(run, step, final, at, {
      definition,
      config,
      route: passed?.route,
      taskInput: passed?.taskInput,
    });
  }
  const content = parsed === undefined ? undefined : { input: parsed };
  if (call.runner === 'flow') {
    const expiresAt = deadline(at, nodeAt(run, definition, step.path)?.timeoutMs);
    return [{ type: 'StepStarted', at, path: step.path, expiresAt, content }];
  }
  const idempotencyKey = call.idempotencyKey ?? idempotencyKeyOf(run, step);
  return [{ type: 'StepStarted', at, path: step.path, idempotencyKey, content }];
}
