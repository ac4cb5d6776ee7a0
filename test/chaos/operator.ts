import { readLedger } from './ledger.ts';

/**
 * Answers each "did this take effect?" from the ledger, as docs/guarantees.md tells a person to: nothing is run again
 * while a process that may have begun it can still finish.
 */
export async function answerUnknownOutcomes({ nodes, ledger }, clients) {
  if (nodes.some(({ isFrozen }) => isFrozen)) return;
  const open = await clients.request('operator', '/api/approvals?limit=1000');
  const answer = async ({ run_id, interrupt_id, input }, entries) => {
    const own = entries.filter(({ effect }) => effect === input.effect);
    const isDone = own.some(({ stage }) => stage === 'done');
    if (!isDone && nodes.some(({ pid, isFrozen }) => isFrozen || own.some((entry) => entry.pid === pid))) return;
    const payload = isDone ? { action: 'done', result: 'ok' } : { action: 'retry' };
    const body = { resume: [{ interrupt_id, status: 'resolved', payload }] };
    await clients.request('operator', `/api/runs/${run_id}/resume`, body).catch((error) => {
      // The list lags, and a delegated run's question is on it twice.
      if (error.status !== 409) throw error;
    });
  };
  const entries = readLedger(ledger);
  await Promise.all(
    open.filter(({ reason }) => reason === 'tool_outcome_unknown').map((each) => answer(each, entries)),
  );
}
