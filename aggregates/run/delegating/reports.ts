import type { PeerQuestion } from '../../delegation/events.ts';
import type { Settlement } from '../../delegation/state.ts';
import type { Principal } from '../../principal.ts';
import { ok, type Result } from '../../refusal.ts';
import type { Answer, CommandOf } from '../commands.ts';
import { lastWaitId } from '../derived-ids.ts';
import type { Relayed, RunEvent } from '../events.ts';
import { type Run, type Step, stepAt, waitOf } from '../state.ts';
import { endedWith, succeeded, waitOpened } from '../step-events.ts';

// A peer's question is a step of its own within the step that delegated, so it is shown and answered as any other is.

const openQuestionsOf = (run: Run, path: string): Step[] =>
  [...(run.frames.get(path)?.open ?? [])]
    .map((child) => stepAt(run, child))
    .sort((one, other) => one.sequence - other.sequence);

function ask(run: Run, path: string, delegationId: string, asked: PeerQuestion, at: string): RunEvent[] {
  const { id, reason, message, tool, input = null, question, approverScope } = asked;
  // A peer's words are content, the name of its tool among them.
  const content = { message, question, relayed: { delegationId, questionId: id, tool } };
  return [
    { type: 'StepScheduled', at, path, kind: 'question', name: 'question', content: { input } },
    { type: 'StepStarted', at, path },
    waitOpened(run, { path, waitCount: 0 }, at, { reason, approverScope, content }),
  ];
}

const withdraw = (run: Run, step: Step, at: string): RunEvent[] => [
  { type: 'WaitEnded', at, waitId: lastWaitId(run, step), resolution: 'abandoned' },
  { type: 'StepEnded', at, path: step.path, status: 'skipped' },
];

/** Ends whatever a step that delegates is waiting for, so that the step can end. */
export const stopWaiting = (run: Run, step: Step, resolution: 'resolved' | 'abandoned', at: string): RunEvent[] =>
  step.status === 'waiting'
    ? [
        ...openQuestionsOf(run, step.path).flatMap((question) => withdraw(run, question, at)),
        { type: 'WaitEnded', at, waitId: lastWaitId(run, step), resolution },
      ]
    : [];

/** The answer takes effect at the agent that asked, which is told who gave it. */
export function relay(
  path: string,
  asked: Relayed,
  who: Principal,
  { resolution, payload }: Answer,
  at: string,
): RunEvent[] {
  const { delegationId, questionId } = asked;
  const { attributes: _private, ...by } = who;
  return [
    { type: 'AnswerRelayed', at, delegationId, questionId, resolution, by, content: { payload } },
    succeeded(at, path, payload ?? null),
  ];
}

function showQuestions(
  run: Run,
  path: string,
  delegationId: string,
  questions: readonly PeerQuestion[],
  at: string,
): RunEvent[] {
  const idOf = (step: Step): string | undefined => waitOf(run, lastWaitId(run, step)).relayed?.questionId;
  const shown = openQuestionsOf(run, path);
  const isAnswered = (id: string): boolean =>
    run.delegating.errands.some((errand) => errand.type === 'answer' && errand.answer.questionId === id);
  const fresh = questions.filter(({ id }) => !shown.some((step) => idOf(step) === id) && !isAnswered(id));
  const first = stepAt(run, path).children.size + 1;
  return [
    ...shown
      .filter((step) => !questions.some(({ id }) => id === idOf(step)))
      .flatMap((step) => withdraw(run, step, at)),
    ...fresh.flatMap((question, index) => ask(run, `${path}/ask-${first + index}`, delegationId, question, at)),
  ];
}

function settle(run: Run, paths: readonly string[], { status, output, error }: Settlement, at: string): RunEvent[] {
  const ended = (path: string, index: number): RunEvent => {
    if (error) return endedWith(at, path, status === 'cancelled' ? 'cancelled' : 'failed', error);
    return index === 0
      ? succeeded(at, path, output ?? null)
      : { type: 'StepEnded', at, path, status: 'success', outputFrom: paths[0] };
  };
  return paths.flatMap((path, index) => [...stopWaiting(run, stepAt(run, path), 'resolved', at), ended(path, index)]);
}

/** A report that is old, or for a delegation that the run has given up, changes nothing. */
export function reportDelegation(run: Run, command: CommandOf<'ReportDelegation'>): Result<RunEvent[]> {
  const { at, delegationId, revision, taskId, questions, settlement } = command;
  const entry = run.delegating.open.get(delegationId);
  if (!entry || revision <= entry.revision || run.outcome) return ok([]);
  const reported: RunEvent = {
    type: 'DelegationReported',
    at,
    delegationId,
    revision,
    taskId,
    ...(settlement && { settled: true }),
  };
  if (settlement) return ok([reported, ...settle(run, entry.paths, settlement, at)]);
  const [path] = entry.paths;
  return ok(path === undefined ? [] : [reported, ...showQuestions(run, path, delegationId, questions, at)]);
}

export function recordErrands({ delegating }: Run, { at, numbers }: CommandOf<'RecordErrands'>): Result<RunEvent[]> {
  const owed = numbers.filter((number) => delegating.errands.has(number));
  return ok(owed.length === 0 ? [] : [{ type: 'ErrandsDone', at, numbers: owed }]);
}
