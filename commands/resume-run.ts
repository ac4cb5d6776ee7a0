import { z } from 'zod';
import { isJsonObject, type Json } from '../aggregates/json.ts';
import { problemsAgainst } from '../aggregates/json-schema.ts';
import { maySee, type Principal } from '../aggregates/principal.ts';
import { type FieldProblem, invalid, ok, problemsUnder, type Result } from '../aggregates/refusal.ts';
import { maySeeWait } from '../aggregates/run/answers.ts';
import { catalogKeyOf } from '../aggregates/run/catalog-key.ts';
import type { Answer } from '../aggregates/run/commands.ts';
import { askerOf } from '../aggregates/run/delegating/child.ts';
import { withWaitIds } from '../aggregates/run/named-answers.ts';
import { toolOf } from '../aggregates/run/nodes.ts';
import { type Run, stepAt, type Wait } from '../aggregates/run/state.ts';
import type { Context } from './context.ts';
import { resolveRun, runNotFound } from './find.ts';

/** An answer as every client sends it. The shape is AG-UI's. */
export const ResumeEntry = z.object({
  interruptId: z.string().min(1).max(255),
  status: z.enum(['resolved', 'cancelled']),
  payload: z.custom<Json>().optional(),
});
export type ResumeEntry = z.infer<typeof ResumeEntry>;

export const answerOf = ({ interruptId, status, payload }: ResumeEntry): Answer => ({
  waitId: interruptId,
  resolution: status,
  payload,
});

/** `answered` names the waits that this call ended; it is empty for a repeat. */
type Resumed = { run: Run; answered: string[] };

/** A local child's approval is traced to the run that has the tool. An outside agent judges an edit itself. */
async function problemsOfEdit(context: Context, run: Run, wait: Wait, input: Json): Promise<FieldProblem[]> {
  if (!wait.relayed) {
    const step = stepAt(run, wait.path);
    const pinned = toolOf(run, context.definitions.of(run.origin.definitionChecksum), step);
    if (pinned?.mcp) return problemsAgainst(pinned.inputSchema, input);
    return context.catalog.checkToolInput(catalogKeyOf(run.origin), step.name, input);
  }
  const { runId } = askerOf(run, wait);
  const child = runId === undefined ? undefined : await context.runs.load(runId);
  const original = child?.waits.get(wait.relayed.questionId);
  return child && original ? problemsOfEdit(context, child, original, input) : [];
}

/** An edit that its tool would refuse is sent back to the approver, while the approval is still open. */
async function checkEdits(context: Context, who: Principal, run: Run, answers: Answer[]): Promise<Result<void>> {
  for (const [index, { waitId, resolution, payload }] of answers.entries()) {
    const wait = run.waits.get(waitId);
    if (wait?.reason !== 'tool_call' || wait.end || resolution !== 'resolved' || !maySeeWait(who, run, wait)) continue;
    if (!isJsonObject(payload) || payload.approved !== true || !isJsonObject(payload.input)) continue;
    const problems = await problemsOfEdit(context, run, wait, payload.input);
    if (problems.length > 0) return invalid(...problemsUnder(`resume.${index}.payload.input`, problems));
  }
  return ok(undefined);
}

/**
 * Ends waits of a run, all or none. An approver may do so without being allowed to see the run, so a caller shows the
 * result only to those who `maySee` it.
 */
export async function resumeRun(
  context: Context,
  who: Principal,
  runId: string,
  given: Answer[],
  state?: Json,
): Promise<Result<Resumed>> {
  const run = await resolveRun(context, runId);
  if (!run) return runNotFound(runId);
  const seesRun = maySee(who, run.principal);
  if (!seesRun && !run.waits.some((wait) => maySeeWait(who, run, wait))) return runNotFound(runId);
  if (given.length === 0) return invalid({ field: 'resume', reason: 'must answer at least one interrupt' });
  const meant = withWaitIds(run, given);
  if (!meant.ok) return meant;
  const answers = meant.value;
  const edits = await checkEdits(context, who, run, answers);
  if (!edits.ok) return edits;
  const sent = await context.runs.send(run.id, {
    type: 'EndWaits',
    by: who,
    answers,
    state: seesRun ? state : undefined,
  });
  if (!sent.ok) return sent;
  if (sent.value.state.erasedAt !== undefined) return runNotFound(runId);
  const answered = sent.value.events.flatMap((event) => (event.type === 'WaitEnded' ? [event.waitId] : []));
  return ok({ run: sent.value.state, answered });
}
