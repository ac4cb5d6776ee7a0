import { hasEnded, type Run, shownStatus } from '../../../aggregates/run/state.ts';
import { requestCancel } from '../../../commands/cancel-run.ts';
import { findRun } from '../../../commands/find.ts';
import type { RunFilter } from '../../../projections/tables/listings.ts';
import type { Storage } from '../../storage.ts';
import { DEV_USER } from '../dev-user.ts';
import { withExistingStorage } from '../existing-storage.ts';
import { accepted, EXIT, type ExitCode, Mistake } from '../exit.ts';
import { inColumns } from '../history/columns.ts';
import { isFiltered, matchingRuns, type RunFilterOptions, refuseIdsWithFilters, runFilterOf } from '../run-filters.ts';
import { exact, print, printJson, warn } from '../terminal.ts';
import { counted, userText } from '../wording.ts';

type Options = RunFilterOptions & { dryRun?: boolean; json?: boolean };
type Target = { run_id: string; agent_code: string; user_id: string; tenant: string | null; status: string };

/** So many share one commit. */
const AT_ONCE = 64;

const targetOf = (run: Run): Target => ({
  run_id: run.id,
  agent_code: run.origin.agentCode,
  user_id: run.principal.id,
  tenant: run.principal.tenant ?? null,
  status: shownStatus(run),
});

/** All are found before any is cancelled, so that a mistyped id changes nothing. */
async function named({ context }: Storage, ids: string[]): Promise<Target[]> {
  const targets = new Map<string, Target>();
  for (const id of ids) {
    const run = accepted(await findRun(context, DEV_USER, id));
    if (hasEnded(run)) warn(`Run ${run.id} has already ended: ${run.status}.`);
    else targets.set(run.id, targetOf(run));
  }
  return [...targets.values()];
}

async function matching({ tables }: Storage, filter: RunFilter, limit: number | undefined): Promise<Target[]> {
  const targets: Target[] = [];
  const rows = matchingRuns(tables, { ...filter, hasEnded: false }, limit);
  for await (const { run_id, agent_code, user_id, tenant, status } of rows)
    targets.push({ run_id, agent_code, user_id, tenant, status });
  return targets;
}

/** Gives those that were still going, with the status that each has now. */
async function cancelAll({ context }: Storage, targets: Target[]): Promise<Target[]> {
  const cancelled: Target[] = [];
  for (let from = 0; from < targets.length; from += AT_ONCE) {
    const batch = targets.slice(from, from + AT_ONCE).map(({ run_id }) => requestCancel(context, DEV_USER, run_id));
    for (const asked of await Promise.all(batch)) {
      if (!asked.ok) warn(asked.refusal.message);
      else if (asked.value.stop) cancelled.push(targetOf(asked.value));
    }
  }
  return cancelled;
}

function summaryOf(targets: Target[], dryRun = false): string {
  if (dryRun) return `${counted(targets.length, 'run')} would be cancelled. Nothing was changed.`;
  const stopping = targets.filter(({ status }) => status !== 'cancelled').length;
  const rest = stopping === 0 ? '' : ` A running server finishes stopping ${stopping} of them.`;
  return `Cancelled ${counted(targets.length, 'run')}.${rest}`;
}

export default async function cancel(ids: string[], options: Options): Promise<ExitCode> {
  const filter = runFilterOf(options);
  refuseIdsWithFilters(ids, filter);
  if (ids.length === 0 && !isFiltered(filter)) {
    throw new Mistake('Say which runs: give their ids, or a filter such as --agent. --dry-run shows what would go.');
  }
  const targets = await withExistingStorage(async (storage) => {
    const found = await (ids.length > 0 ? named(storage, ids) : matching(storage, filter, options.limit));
    return options.dryRun ? found : cancelAll(storage, found);
  });
  const rows = targets.map((target) => [target.run_id, target.agent_code, userText(target), target.status].map(exact));
  if (options.json) printJson(targets);
  else if (targets.length === 0) print('No unfinished run matches.');
  else
    print([...inColumns([['RUN', 'AGENT', 'USER', 'STATUS'], ...rows]), summaryOf(targets, options.dryRun)].join('\n'));
  return EXIT.ok;
}
