import { streamName } from '../../../aggregates/identifiers.ts';
import type { Run } from '../../../aggregates/run/state.ts';
import { findRun } from '../../../commands/find.ts';
import { ownTotals, type Totals, treeTotals } from '../../../projections/run-cost.ts';
import { runView } from '../../../projections/views.ts';
import { DEV_USER } from '../dev-user.ts';
import { withExistingStorage } from '../existing-storage.ts';
import { accepted, EXIT, type ExitCode } from '../exit.ts';
import { inColumns } from '../history/columns.ts';
import { costText } from '../history/cost-text.ts';
import { delegationsUnder, delegationTree, withoutSteps } from '../history/delegation-tree.ts';
import { type Moment, timelineOf, tokensText } from '../history/timeline.ts';
import { itemsAround, itemsLeftOut, treeOf } from '../history/tree.ts';
import { exact, print, printJson, shortened } from '../terminal.ts';
import { userText } from '../wording.ts';

const MAX_TEXT_LENGTH = 2000;

const summaryOf = ({ id, origin, principal, status, createdAt }: Run): string[][] => [
  ['Run', id],
  ['Agent', origin.agentCode],
  ['User', userText({ user_id: principal.id, tenant: principal.tenant ?? null })],
  ...(origin.threadId === undefined ? [] : [['Thread', origin.threadId]]),
  ...(origin.delegatedBy
    ? [['Asked by', [origin.delegatedBy.chain.join(' → '), origin.delegatedBy.runId].join(' ')]]
    : []),
  ...(origin.source ? [['Made from', [origin.source.runId, origin.source.step].filter(Boolean).join(' at ')]] : []),
  ['Created', createdAt],
  ['Status', status],
];

function totalsText({ inputTokens, outputTokens, costUsd, knownCostUsd }: Totals): string {
  const usedNone = costUsd === 0 && inputTokens === null && outputTokens === null;
  const tokens = tokensText({ inputTokens: inputTokens ?? undefined, outputTokens: outputTokens ?? undefined });
  return `${usedNone ? 'no tokens' : tokens}, cost ${costText(costUsd, knownCostUsd)}`;
}

const spendingOf = (run: Run): string[][] => [
  ['Usage', totalsText(ownTotals(run))],
  ...(run.delegating.children.isEmpty() ? [] : [['Whole tree', totalsText(treeTotals(run))]]),
];

/** Every line of a text stays in the last column, so that none can pass for a moment of its own. */
function rowsOf({ at, kind, text }: Moment, createdAt: string): string[][] {
  const elapsed = `+${((Date.parse(at) - Date.parse(createdAt)) / 1000).toFixed(3)}s`;
  const [first = '', ...more] = shortened(text, MAX_TEXT_LENGTH).split(/\r?\n/);
  return [[elapsed, kind, first], ...more.map((line) => ['', '', line])];
}

export default async function show(runId: string, { json }: { json?: boolean }): Promise<ExitCode> {
  const { run, timeline, delegations } = await withExistingStorage(async ({ context, log }) => {
    const { id } = accepted(await findRun(context, DEV_USER, runId));
    const told = timelineOf(await log.read(streamName('run', id), 0));
    return { ...told, delegations: await delegationsUnder(context, told.run) };
  });
  if (json) {
    const { origin, principal, usage } = run;
    const totals = { own: ownTotals(run), tree: treeTotals(run) };
    printJson({ ...runView(run), agent: origin.agentCode, user: principal.id, usage, totals, timeline, delegations });
    return EXIT.ok;
  }
  const summary = inColumns([...summaryOf(run), ...spendingOf(run)].map((row) => row.map(exact)));
  const leftOut = itemsLeftOut(run);
  const isLeftOut = (step: string): boolean => itemsAround(run, step).some((item) => leftOut.has(item));
  const shown = timeline.filter(({ step = '' }) => !isLeftOut(step));
  const asked = inColumns(delegationTree(withoutSteps(delegations, isLeftOut)));
  const moments = inColumns(shown.flatMap((moment) => rowsOf(moment, run.createdAt)));
  const parts = [summary, inColumns(treeOf(run)), asked, moments].filter((lines) => lines.length > 0);
  print(parts.map((lines) => lines.join('\n')).join('\n\n'));
  return EXIT.ok;
}
