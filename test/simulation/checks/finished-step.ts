import type { MakeCheck } from './check.ts';

export const finishedStep: MakeCheck = ({ history }, insist) => ({
  recording(run, event) {
    const { type } = event;
    if (type !== 'StepScheduled' && type !== 'StepStarted' && type !== 'StepEnded' && type !== 'AttemptEnded') return;
    insist(!run.steps.get(event.path)?.ended, `${type} follows the end of ${event.path} in ${run.id}.`);
    insist(!run.concluded, `${type} of ${event.path} follows the end of ${run.id}.`);
  },
  toolBegins({ runId, key, tag }) {
    insist(!history.stepWithKey(runId, key)?.ended, `${tag} began after its step had ended.`);
  },
});
