import type { MakeCheck } from './check.ts';

export const everyRunEnds: MakeCheck = ({ history, people, cluster }, insist) => {
  const deferred: string[] = [];
  return {
    recording(_run, event) {
      if (event.type === 'CallDeferred') deferred.push(event.runId);
    },
    atRest() {
      for (const { id } of history.openRuns()) insist(false, `${id} has not ended.`);
      for (const id of history.openDelegations) insist(false, `${id} has not been settled.`);
      for (const id of deferred) insist(history.runs.has(id), `The deferred call ${id} never became a run.`);
      insist(people.busy === 0, 'A request is still unanswered.');
      insist(cluster.isWhole, 'A node has not finished starting or stopping.');
    },
  };
};
