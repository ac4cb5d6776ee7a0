import { type Run, type Step, stepAt } from '../state.ts';
import { stepsInOrder } from '../transcript.ts';
import {
  hasEffect,
  hasOwnOutcome,
  heirloomOf,
  ifUnchanged,
  isFailedItem,
  isQuestion,
  labelOf,
  type Source,
  wentOnFrom,
} from './bequeath.ts';
import type { Ending, Heirloom } from './heritage.ts';

/** `edited` is for the step `from`. Without that step, nothing comes before the fork. */
export type Forking = { from?: Step; edited?: Ending; allowed: readonly string[] };

const isAround = (from: Step | undefined, { path }: Step): boolean => !!from?.path.startsWith(`${path}/`);

const isBefore = (from: Step | undefined, step: Step): boolean =>
  from !== undefined &&
  !`${step.path}/`.startsWith(`${from.path}/`) &&
  (step.sequence < from.sequence || (step.endedAt ?? '') < (from.startedAt ?? from.scheduledAt));

/** Whether it ends as it did wherever it comes again unchanged: an answer, a sleep, or a group that may not be asked. */
function isSettledForGood(run: Run, step: Step, { from, allowed }: Forking): boolean {
  if (step.error) return false;
  if (step.kind !== 'agent_group') return step !== from && (isQuestion(step) || step.kind === 'sleep');
  return !step.children.some((path) => allowed.includes(stepAt(run, path).delegation?.route.agentCode ?? ''));
}

/** What came before the fork is kept, and the side effects after it are spares. */
export function heirloomsOfFork(source: Source, forking: Forking): Heirloom[] {
  const { run } = source;
  const { from, edited } = forking;
  const own = stepsInOrder(run).flatMap((step): Heirloom[] => {
    if (step === from && edited) return [{ ...labelOf(source, step), use: 'keep', ending: edited }];
    if (step.endedAt === undefined || step.kind === 'question' || isAround(from, step)) return [];
    const stands = step.error ? isFailedItem(run, step) || wentOnFrom(run, step, () => true) : hasOwnOutcome(step);
    if (stands && (isBefore(from, step) || isSettledForGood(run, step, forking)))
      return [heirloomOf(source, step, 'keep')];
    const wasAnswered = step.status === 'refused' ? step.waitCount > 0 || step.inherited : step.status !== 'cancelled';
    const isSpare = wasAnswered && step.status !== 'skipped' && hasEffect(source, step);
    return isSpare ? [ifUnchanged(source, heirloomOf(source, step, 'spare'))] : [];
  });
  return [...own, ...(run.heritage?.steps.filter(({ use }) => use === 'spare') ?? [])];
}
