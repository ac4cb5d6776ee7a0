import type { MakeCheck } from './check.ts';

export const oneWorker: MakeCheck = ({ history }, insist) => ({
  recording(run, event, by) {
    if (event.type === 'RunClaimed') {
      insist(by.role !== 'api', `${by.name} claimed ${run.id}, though it is no worker.`);
      insist(event.attempt === run.claims + 1, `Claim ${event.attempt} on ${run.id} follows claim ${run.claims}.`);
    }
    if (event.type !== 'StepStarted' && event.type !== 'StepEnded') return;
    const step = run.steps.get(event.path);
    const isWork =
      event.type === 'StepStarted'
        ? event.idempotencyKey !== undefined
        : step?.isRunning && (step.key !== undefined || event.modelCall !== undefined);
    insist(!isWork || by === run.holder, `${by.name} advanced ${event.path} of ${run.id} without the claim.`);
  },
  toolBegins({ runId, key, tag, on }) {
    // That a start is not durable at all is another check's to say.
    if (!history.stepWithKey(runId, key)) return;
    insist(history.runs.get(runId)?.holder === on, `${on.name} began ${tag} without the claim on ${runId}.`);
  },
});
