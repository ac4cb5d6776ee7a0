import { NOTHING_SPENT } from '../../cost.ts';
import type { EventOf } from '../events.ts';
import { openDelegationFrame } from '../frames.ts';
import { type Run, stepAt } from '../state.ts';
import type { DelegatingEvent } from './events.ts';
import type { Delegating, Errand } from './state.ts';

const owe = (delegating: Delegating, errand: Errand): Delegating => ({
  ...delegating,
  errands: delegating.errands.set(delegating.errandCount + 1, errand),
  errandCount: delegating.errandCount + 1,
});

const cancel = (delegating: Delegating, delegationId: string, reason: string): Delegating =>
  owe({ ...delegating, open: delegating.open.delete(delegationId) }, { type: 'cancel', delegationId, reason });

const withChild = (delegating: Delegating, delegationId: string, path: string): Delegating => ({
  ...delegating,
  children: delegating.children.set(delegationId, { path, childVersion: 0, spent: NOTHING_SPENT, isFinal: false }),
  unreported: delegating.unreported + 1,
});

function delegateStep(run: Run, event: EventOf<'StepDelegated'>): Run {
  const { path, delegationId, route, requestTimeoutMs, expiresAt, content } = event;
  const step = stepAt(run, path);
  const input = content ? content.input : (step.input ?? null);
  const { count, open } = run.delegating;
  const before = route.endpoint ? run.delegating : withChild(run.delegating, delegationId, path);
  const opened = { ...before, count: count + 1, open: open.set(delegationId, { paths: [path], revision: 0 }) };
  return {
    ...openDelegationFrame(run, path),
    steps: run.steps.set(path, { ...step, delegation: { id: delegationId, route } }),
    delegating: owe(opened, { type: 'request', delegationId, path, route, input, requestTimeoutMs, expiresAt }),
  };
}

function join(run: Run, { path, delegationId }: EventOf<'DelegationJoined'>): Run {
  const { paths, revision } = run.delegating.open.get(delegationId) ?? { paths: [], revision: 0 };
  const delegation = run.steps.get(paths[0] ?? '')?.delegation;
  return {
    ...run,
    steps: run.steps.set(path, { ...stepAt(run, path), delegation }),
    delegating: {
      ...run.delegating,
      open: run.delegating.open.set(delegationId, { paths: [...paths, path], revision }),
    },
  };
}

function takeReport(run: Run, { delegationId, revision, taskId, settled }: EventOf<'DelegationReported'>): Run {
  const { delegating } = run;
  const paths = delegating.open.get(delegationId)?.paths ?? [];
  const open = settled ? delegating.open.delete(delegationId) : delegating.open.set(delegationId, { paths, revision });
  const steps = paths.reduce((all, path) => {
    const step = stepAt(run, path);
    return all.set(path, { ...step, delegation: step.delegation && { ...step.delegation, taskId } });
  }, run.steps);
  return { ...run, steps, delegating: { ...delegating, open } };
}

export function evolveDelegating(run: Run, event: DelegatingEvent & { at: string }): Run {
  const { delegating } = run;
  switch (event.type) {
    case 'StepDelegated':
      return delegateStep(run, event);
    case 'DelegationJoined':
      return join(run, event);
    case 'DelegationReported':
      return takeReport(run, event);
    case 'AnswerRelayed': {
      const { delegationId, questionId, resolution, by, content } = event;
      const answer = { questionId, resolution, by, ...content };
      return { ...run, delegating: owe(delegating, { type: 'answer', delegationId, answer }) };
    }
    case 'ErrandsDone':
      return { ...run, delegating: { ...delegating, errands: delegating.errands.deleteAll(event.numbers) } };
  }
}

/** A step that is skipped leaves its delegation running. Any other that ends before it cancels it. */
export function leaveDelegation(run: Run, { path, status, content }: EventOf<'StepEnded'>): Run {
  const id = stepAt(run, path).delegation?.id;
  const entry = id === undefined ? undefined : run.delegating.open.get(id);
  if (id === undefined || !entry) return run;
  const paths = entry.paths.filter((each) => each !== path);
  const delegating =
    paths.length > 0 || status === 'skipped'
      ? { ...run.delegating, open: run.delegating.open.set(id, { ...entry, paths }) }
      : cancel(run.delegating, id, content?.error ?? 'The step was stopped.');
  return { ...run, delegating };
}

/** A stop also reaches the delegations that no step waits for any more. */
export const cancelDelegations = (run: Run, reason: string): Run => ({
  ...run,
  delegating: run.delegating.open
    .keySeq()
    .sort()
    .reduce((delegating, id) => cancel(delegating, id, reason), run.delegating),
});
