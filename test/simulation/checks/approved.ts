import { type Payment, TOOLS } from '../story/app.ts';
import { CUSTOMER, MANAGER } from '../story/people.ts';
import type { MakeCheck } from './check.ts';

export const approved: MakeCheck = ({ history, people }, insist) => ({
  toolBegins({ tool, tag, amount, runId, key }) {
    if (!('approval' in TOOLS[tool])) return;
    insist(people.approved.get(tag)?.includes(amount), `${tag} ran for ${amount}, which nobody had approved.`);
    const step = history.stepWithKey(runId, key);
    if (!step) return;
    const { opened, ended } = step.waits.find((wait) => wait.opened.reason === 'tool_call') ?? {};
    if (ended?.decision !== 'approved') return insist(false, `${tag} ran, and the log has no approval of it.`);
    const approver = 'approverScope' in TOOLS[tool] ? MANAGER : CUSTOMER;
    insist(ended.answeredBy === approver.id, `${tag} ran on the word of ${ended.answeredBy}.`);
    insist(ended.at < (opened?.expiresAt ?? ''), `${tag} ran on an approval that had expired.`);
    const edit = ended.content?.payload as { input?: Payment };
    const recorded = edit.input ?? (step.scheduled.content?.input as Payment);
    insist(recorded.amount === amount, `${tag} ran for ${amount}, and the log has ${recorded.amount} as approved.`);
  },
});
