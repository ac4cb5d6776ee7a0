import { LAST_STEPS, NEW_AGENT } from '../story/app.ts';
import type { MakeCheck } from './check.ts';

export const deploy: MakeCheck = (_world, insist) => ({
  recording(run, event, by) {
    if (event.type === 'RunClaimed' && run.created.agentCode === NEW_AGENT)
      insist(by.release > 1, `${by.name} claimed ${run.id}, whose agent it does not have.`);
    if (event.type === 'StepScheduled' && LAST_STEPS.includes(event.path))
      insist(event.path === LAST_STEPS[run.creator.release - 1], `${run.id} took a step of another release.`);
    if (event.type === 'RunConcluded' && event.status === 'success' && run.created.agentCode === 'payroll') {
      const last = run.steps.get(LAST_STEPS[run.creator.release - 1] ?? '');
      insist(last?.ended?.status === 'success', `${run.id} succeeded without the last step of its release.`);
    }
    if (event.type !== 'StepStarted' && event.type !== 'StepEnded') return;
    const isGone = by.release > 1 && run.steps.get(event.path)?.scheduled.name === 'bank.fax';
    if (event.type === 'StepStarted') insist(!isGone, `${by.name} started a tool that it does not have.`);
    else
      insist(isGone || event.errorCode !== 'tool_gone', `${event.path} of ${run.id} lost a tool that is still there.`);
  },
});
