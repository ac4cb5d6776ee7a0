import { z } from 'zod';
import { type Json, sameJson } from '../json.ts';
import { problemsAgainst } from '../json-schema.ts';
import { administers, isOwner, maySee, missingScopes, type Principal } from '../principal.ts';
import { type FieldProblem, invalid, ok, problemsOf, type Result, refused } from '../refusal.ts';
import type { Answer, CommandOf } from './commands.ts';
import { relay } from './delegating/reports.ts';
import type { Failure, RunEvent, WaitEnded } from './events.ts';
import { needsPerson, openWaitsOf, pathsAbove, type Run, stepAt, type Wait } from './state.ts';
import { endedWith, outcomeUnknown, stopRequested, succeeded } from './step-events.ts';

const JsonValue = z.custom<Json>();

/** What each kind of wait is answered with. They are strict, so that a misspelt edit cannot approve the original. */
export const PAYLOADS = {
  tool_call: z.strictObject({
    approved: z.boolean(),
    reason: z.string().optional(),
    input: z.record(z.string(), JsonValue).optional(),
  }),
  tool_outcome_unknown: z.strictObject({ action: z.enum(['retry', 'done', 'failed']), result: JsonValue.optional() }),
  frontend_tool: z.strictObject({ result: JsonValue.optional(), error: z.string().optional() }),
};

const isApprover = (who: Principal, run: Run, { approverScope }: Wait): boolean =>
  approverScope !== undefined &&
  !isOwner(who, run.principal) &&
  who.tenant === run.principal.tenant &&
  missingScopes(who, [approverScope]).length === 0;

/** An approver sees the one wait that is theirs to answer, and nothing else of the run. */
export const maySeeWait = (who: Principal, run: Run, wait: Wait): boolean =>
  maySee(who, run.principal) || isApprover(who, run, wait);

/** Whoever published an event, or had a run made again, asked for it as an owner does, and cannot be the second pair of eyes. */
const askedFor = (who: Principal, { principal, origin }: Run): boolean =>
  (origin.requestedBy === who.id && administers(who, principal)) ||
  isOwner(who, { id: origin.publication?.publishedBy ?? principal.id, tenant: principal.tenant });

function whyForbidden(who: Principal, run: Run, wait: Wait): string | undefined {
  if (isApprover(who, run, wait) && !askedFor(who, run)) return undefined;
  const admin = administers(who, run.principal);
  const holder = wait.approverScope === undefined ? '' : ` or a holder of the scope ${wait.approverScope}`;
  if (wait.reason === 'tool_outcome_unknown')
    return admin
      ? undefined
      : `Only an admin${holder} can answer it. To go on without an answer, cancel run ${run.id}.`;
  if (wait.approverScope === undefined || (admin && !isOwner(who, run.principal) && !askedFor(who, run)))
    return undefined;
  return `Only an admin${holder} can answer it, and never on a run of their own${run.origin.publication ? ', or for an event that they published' : ''}.`;
}

type Effect = { decision?: WaitEnded['decision']; events: RunEvent[] };

function cancelledEffect(run: Run, { path, reason }: Wait, payload: Json | undefined, at: string): Effect {
  if (reason === 'input_required' && stepAt(run, path).kind === 'interrupt') {
    return { events: [{ type: 'StepEnded', at, path, status: 'skipped', content: { output: payload ?? null } }] };
  }
  if (reason === 'tool_outcome_unknown') {
    const ran = stepAt(run, path).attempt > 0;
    const error = outcomeUnknown(ran ? 'The tool was interrupted.' : 'Not run: an equal call was made earlier.');
    return { events: [endedWith(at, path, ran ? 'unknown' : 'refused', error)] };
  }
  if (reason === 'tool_call') {
    return {
      events: [endedWith(at, path, 'refused', { code: 'approval_cancelled', message: 'The approval was cancelled.' })],
    };
  }
  const message = reason === 'input_required' ? 'The person did not answer.' : 'The front end did not run the tool.';
  return { events: [endedWith(at, path, 'cancelled', { code: 'cancelled', message })] };
}

/** The graph goes on with the payload whether the question is answered or passed over, so both are held to the schema. */
function misfits({ question }: Wait, { resolution, payload }: Answer, index: number): FieldProblem[] {
  if (!question?.responseSchema || (resolution === 'cancelled' && (payload ?? null) === null)) return [];
  return problemsAgainst(question.responseSchema, payload ?? null).map(({ field, reason }) => ({
    field: [`resume.${index}.payload`, field].filter(Boolean).join('.'),
    reason,
  }));
}

function resolvedEffect({ path, reason }: Wait, payload: Json | undefined, at: string): Effect | z.ZodError {
  if (reason === 'input_required') return { events: [succeeded(at, path, payload ?? null)] };
  const failed = (message: string): RunEvent[] => [endedWith(at, path, 'failed', { code: 'tool_error', message })];
  if (reason === 'tool_call') {
    const { data, error } = PAYLOADS.tool_call.safeParse(payload);
    if (error) return error;
    if (data.approved) return { decision: 'approved', events: [] };
    const denial: Failure = {
      code: 'approval_denied',
      message: `A person denied this call.${data.reason ? ` ${data.reason}` : ''}`,
    };
    return { decision: 'denied', events: [endedWith(at, path, 'refused', denial)] };
  }
  if (reason === 'tool_outcome_unknown') {
    const { data, error } = PAYLOADS.tool_outcome_unknown.safeParse(payload);
    if (error) return error;
    const { action, result } = data;
    if (action === 'retry') return { decision: action, events: [] };
    if (action === 'done') {
      return { decision: action, events: [succeeded(at, path, result ?? 'The call took effect.')] };
    }
    const detail = result === undefined ? '' : ` ${JSON.stringify(result)}`;
    return { decision: action, events: failed(`A person checked: the call did not take effect.${detail}`) };
  }
  const { data, error } = PAYLOADS.frontend_tool.safeParse(payload);
  if (error) return error;
  return { events: data.error === undefined ? [succeeded(at, path, data.result ?? null)] : failed(data.error) };
}

function expire({ id, path, reason }: Wait, at: string): RunEvent[] {
  const ended: RunEvent = { type: 'WaitEnded', at, waitId: id, resolution: 'expired' };
  if (reason === 'retry') return [ended];
  if (reason === 'sleep') return [ended, { type: 'StepEnded', at, path, status: 'success', outputFrom: path }];
  if (reason === 'input_required') {
    return [ended, endedWith(at, path, 'failed', { code: 'timeout', message: 'Nobody answered in time.' })];
  }
  return [ended, endedWith(at, path, 'refused', { code: 'approval_expired', message: 'Nobody approved it in time.' })];
}

const isOverdue = ({ expiresAt }: Pick<Wait, 'expiresAt'>, at: string): boolean =>
  expiresAt !== undefined && expiresAt <= at;

/** An answer to a wait that is over is a repeat if it says what happened, and a conflict if it does not. */
function answerAgain(wait: Wait, { resolution, payload }: Answer): Result<RunEvent[]> {
  const happened = wait.end?.resolution ?? 'expired';
  const isOtherwiseSkipped = wait.question && happened === 'cancelled' && !sameJson(payload, wait.end?.payload);
  const agrees =
    resolution === 'cancelled'
      ? happened !== 'resolved' && !isOtherwiseSkipped
      : happened === 'resolved' && sameJson(payload, wait.end?.payload);
  if (agrees) return ok([]);
  const why = {
    resolved: 'was already answered differently',
    cancelled: 'was cancelled',
    expired: 'has expired',
    abandoned: 'ended with its run',
  };
  return refused('INTERRUPT_ALREADY_RESOLVED', `Interrupt ${wait.id} ${why[happened]}. This answer changed nothing.`);
}

function applyAnswer(run: Run, by: Principal, answer: Answer, index: number, at: string): Result<RunEvent[]> {
  const { waitId, resolution, payload, messageId } = answer;
  const wait = run.waits.get(waitId);
  if (!wait || !needsPerson(wait) || !maySeeWait(by, run, wait)) {
    return refused('INTERRUPT_NOT_FOUND', `resume.${index}.interruptId: run ${run.id} has no interrupt ${waitId}.`);
  }
  const isOutOfTime = [...pathsAbove(wait.path)].some((above) =>
    isOverdue({ expiresAt: run.deadlines.get(above) }, at),
  );
  if (wait.end || isOverdue(wait, at) || isOutOfTime) return answerAgain(wait, answer);
  // Whoever asked for a call may always withdraw it.
  const withdraws = resolution === 'cancelled' && wait.reason === 'tool_call';
  const forbidden = withdraws ? undefined : whyForbidden(by, run, wait);
  if (forbidden) return refused('AUTH_FORBIDDEN', `Interrupt ${waitId} is not yours to answer. ${forbidden}`);

  const problems = misfits(wait, answer, index);
  if (problems.length > 0) return invalid(...problems);
  const effect =
    resolution === 'cancelled' ? cancelledEffect(run, wait, payload, at) : resolvedEffect(wait, payload, at);
  if ('issues' in effect) return invalid(...problemsOf(effect, 'resume', index, 'payload'));
  const content = (resolution === 'resolved' || wait.question) && payload !== undefined ? { payload } : undefined;
  const { decision } = effect;
  const events = wait.relayed ? relay(wait.path, wait.relayed, by, answer, at) : effect.events;
  return ok([
    { type: 'WaitEnded', at, waitId, resolution, answeredBy: by.id, messageId, decision, content },
    ...events,
  ]);
}

/** What is left over is still due, and goes in the next append. */
const MAX_EXPIRIES_AT_ONCE = 256;

const OUT_OF_TIME: Failure = { code: 'timeout', message: 'It did not finish within its timeout_ms.' };

function expiries(run: Run, at: string): RunEvent[] {
  const waits = openWaitsOf(run).filter((wait) => isOverdue(wait, at));
  const steps = run.deadlines.filter((expiresAt) => expiresAt <= at).keySeq();
  return [
    ...steps
      .take(MAX_EXPIRIES_AT_ONCE)
      .map((path) => stopRequested(at, path, { error: OUT_OF_TIME, sparesEffects: false })),
    ...waits.slice(0, MAX_EXPIRIES_AT_ONCE).flatMap((wait) => expire(wait, at)),
  ];
}

/** Takes all of the answers or none of them. */
export function endWaits(run: Run, { at, by, answers, state }: CommandOf<'EndWaits'>): Result<RunEvent[]> {
  const events: RunEvent[] = [];
  const answered = new Set<string>();
  for (const [index, answer] of answers.entries()) {
    if (!by) throw new Error('An answer needs a principal.');
    if (answered.has(answer.waitId)) {
      return invalid({ field: `resume.${index}.interruptId`, reason: 'is answered twice' });
    }
    answered.add(answer.waitId);
    const applied = applyAnswer(run, by, answer, index, at);
    if (!applied.ok) return applied;
    events.push(...applied.value);
  }
  const mayReplaceState = events.length > 0 && by !== undefined && maySee(by, run.principal);
  if (mayReplaceState && state !== undefined && !sameJson(state, run.sharedState)) {
    events.push({ type: 'StateReplaced', at, content: { state } });
  }
  return ok([...events, ...expiries(run, at)]);
}
