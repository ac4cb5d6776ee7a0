import { digest } from '../../aggregates/digest.ts';
import type { InputMessage } from '../../aggregates/input.ts';
import { isJsonObject, type Json } from '../../aggregates/json.ts';
import { invalid, ok, type Refused, type Result, refused } from '../../aggregates/refusal.ts';
import type { Answer } from '../../aggregates/run/commands.ts';
import { idTaken } from '../../aggregates/run/lifecycle.ts';
import { withWaitIds } from '../../aggregates/run/named-answers.ts';
import { needsPerson, openWaitsOf, type Run, stepAt, type Wait, waitOf } from '../../aggregates/run/state.ts';
import { entryAt } from '../../aggregates/thread/state.ts';
import type { Context } from '../context.ts';
import { resolveRun } from '../find.ts';
import { emptyQuestion } from '../placement.ts';
import { endsWithQuestionOf } from '../question.ts';
import { resumeRun } from '../resume-run.ts';
import { alias, type Exchange, type Leg, queuedFor, rejoin, type Scene, start } from './exchange.ts';

export const frontendWaitsAnswered = (run: Run, { toolResults }: Exchange): { wait: Wait; payload: Json }[] =>
  [...run.waits.values()].flatMap((wait) => {
    const payload =
      wait.reason === 'frontend_tool' ? toolResults.get(stepAt(run, wait.path).call?.id ?? '') : undefined;
    return payload === undefined ? [] : [{ wait, payload }];
  });

/** The request for the new messages that came with answers. Its state would be out of date by the time it has the turn. */
const withoutAnswers = ({ exchange, ...scene }: Scene, runId: string): Scene => ({
  ...scene,
  exchange: { ...exchange, runId, parentRunId: undefined, client: { ...exchange.client, state: undefined } },
});

/** Queues new messages behind the run that was answered, at once, so that a dropped connection does not lose them. */
async function followUp(context: Context, scene: Scene, run: Run, fresh: InputMessage[]): Promise<Leg['followUp']> {
  const { exchange, thread, named } = scene;
  const question = exchange.messages.findLast(({ role }) => role === 'user');
  const runId = named ? digest(['follow-up', exchange.runId, question]) : exchange.runId;
  const recorded = entryAt(thread, thread.sequencesById.get(question?.id ?? '')?.at(-1) ?? 0);
  const takenBy = fresh.length === 0 && recorded && recorded.sequence > run.head ? recorded.runId : undefined;
  const earlier = (await queuedFor(context, scene)) ?? (await resolveRun(context, takenBy ?? runId));
  if (earlier) return ok(rejoin(scene, earlier));
  if (fresh.length === 0 || openWaitsOf(run).some(needsPerson)) return undefined;
  return start(context, withoutAnswers(scene, runId), 'queue');
}

/** Whether a call has ended that the client knows no result of, as when someone else gave an answer. */
const missedResults = (run: Run, { messages, toolResults }: Exchange): boolean =>
  messages.some(({ role }) => role === 'assistant') &&
  run.steps.some(({ call, endedAt }) => call?.id !== undefined && endedAt !== undefined && !toolResults.has(call.id));

/** CopilotKit files its answer to an approval as the call's result, where it would hide the true one. */
const inventedResults = (run: Run, { toolResults }: Exchange): boolean =>
  openWaitsOf(run).some(
    ({ reason, path }) => reason !== 'frontend_tool' && toolResults.has(stepAt(run, path).call?.id ?? ''),
  );

/** Skipped answers shift the places of the others, and a refusal must name the place that the client used. */
function asSent(failure: Refused, taken: Answer[], sent: Answer[]): Refused {
  const placed = (place: string): string => `resume.${sent.indexOf(taken[Number(place)] as Answer)}`;
  const fields = failure.refusal.fields?.map(({ field, reason }) => ({
    field: field.replace(/^resume\.(\d+)/, (_all, place) => placed(place)),
    reason,
  }));
  return fields ? invalid(...fields) : failure;
}

/** Takes the answers that an exchange brings for a run, and queues any new message behind it. */
export async function resume(context: Context, scene: Scene, run: Run): Promise<Result<Leg>> {
  const { exchange, threadId, thread, named, merged } = scene;
  const meant = withWaitIds(run, exchange.answers);
  if (!meant.ok) return meant;
  const sent = meant.value;
  const known = sent.filter(({ waitId }) => run.waits.has(waitId));
  const knownIds = new Set(known.map(({ waitId }) => waitId));
  const results = frontendWaitsAnswered(run, exchange);
  // A client cannot run until it has covered an interrupt. Giving up one that was answered elsewhere only catches up.
  // A question that is passed over by name, or with a payload, is answered in earnest.
  const catchesUp = (answer: Answer): boolean => {
    const { question, end } = waitOf(run, answer.waitId);
    const isEarnest = question && (!exchange.answers.includes(answer) || (answer.payload ?? null) !== null);
    return answer.resolution === 'cancelled' && end !== undefined && !isEarnest;
  };
  const answers = [
    ...known.filter((answer) => !catchesUp(answer)),
    ...results
      .filter(({ wait }) => !wait.end && !knownIds.has(wait.id))
      .map(({ wait, payload }): Answer => ({ waitId: wait.id, resolution: 'resolved', payload })),
  ];
  // A question that was only renamed must not be asked a second time.
  const renamed = merged.fresh.length === 1 && endsWithQuestionOf(run, thread, exchange.messages);
  const fresh = renamed || run.origin.threadId === undefined ? [] : merged.fresh;
  if (fresh.at(-1)?.content.length === 0) return emptyQuestion;
  const saysYes = answers.some(
    ({ waitId, payload }) => run.openWaits.has(waitId) && isJsonObject(payload) && payload.approved === true,
  );
  if (saysYes && fresh.length > 0 && merged.placement.branchFrom !== null) {
    const why = 'This history branches off before the call that it approves, which would then run unseen.';
    return refused('MESSAGE_CONFLICT', `${why} Send the interrupt as cancelled, or approve it without the edit.`);
  }
  if (named && named.id !== run.id) {
    // The id is that of the follow-up which this client began earlier, or else it is another run's.
    const waitsBehind = thread.queue.some(({ runId }) => runId === named.id);
    if (waitsBehind && fresh.length > 0 && (await queuedFor(context, scene))?.id !== named.id)
      return idTaken(exchange.runId);
    if (!waitsBehind) {
      const answersAnew = answers.some(({ waitId }) => run.openWaits.has(waitId));
      return answersAnew ? idTaken(exchange.runId) : start(context, withoutAnswers(scene, exchange.runId));
    }
  }

  const resumed =
    answers.length > 0
      ? await resumeRun(context, exchange.principal, run.id, answers, exchange.client.state)
      : ok({ run, answered: [] });
  if (!resumed.ok) return asSent(resumed, answers, sent);
  const { run: after, answered } = resumed.value;
  const waitIds = answered.length > 0 ? answered : [...knownIds, ...results.map(({ wait }) => wait.id)];
  const next = await followUp(context, scene, after, fresh);
  if (!next?.ok || next.value.run?.id !== exchange.runId) await alias(context, scene, run);
  return ok({
    threadId,
    run: after,
    afterVersion: Math.min(...waitIds.map((id) => waitOf(after, id).end?.version ?? after.version)),
    rejoins: answered.length === 0 || missedResults(run, exchange) || inventedResults(run, exchange),
    untaken: fresh,
    followUp: next,
    skipped: sent.map(({ waitId }) => waitId).filter((waitId) => !knownIds.has(waitId)),
  });
}
