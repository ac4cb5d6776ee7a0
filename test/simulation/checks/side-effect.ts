import { TOOLS } from '../story/app.ts';
import type { ToolRun } from '../story/bank.ts';
import type { MakeCheck } from './check.ts';

export const sideEffect: MakeCheck = ({ history, people }, insist) => {
  const begun: ToolRun[] = [];
  return {
    toolBegins(call) {
      const { tool, tag, key, runId } = call;
      insist(history.stepWithKey(runId, key)?.isRunning, `${tag} began before its start was durable.`);
      insist(!begun.some((other) => other.key === key && other.tag !== tag), `${tag} has another call's key.`);
      const earlier = begun.filter((other) => other.tag === tag);
      begun.push(call);
      if ('readOnly' in TOOLS[tool] || 'idempotent' in TOOLS[tool])
        insist((earlier[0] ?? call).key === key, `${tag} ran again with another key.`);
      else insist(earlier.length <= (people.retries.get(tag) ?? 0), `${tag} ran again, and no admin had said so.`);
    },
  };
};
