import { isAtRest, type Run, shownStatus } from '../../../aggregates/run/state.ts';
import { hasSomethingToRetry, planRetry, retryIdOf, retryRun } from '../../../commands/derive/retry.ts';
import { awaitRun, findRun } from '../../../commands/find.ts';
import type { RunFilter } from '../../../projections/tables/listings.ts';
import type { Engine } from '../../engine.ts';
import { withOwnEngine } from '../app/own-engine.ts';
import { DEV_USER } from '../dev-user.ts';
import { settingsOfExistingStore } from '../existing-storage.ts';
import { accepted, EXIT, type ExitCode, Mistake } from '../exit.ts';
import { inColumns } from '../history/columns.ts';
import { isFiltered, matchingRuns, type RunFilterOptions, refuseIdsWithFilters, runFilterOf } from '../run-filters.ts';
import { stopSignal } from '../signals.ts';
import { exact, oneLine, print, printJson, warn } from '../terminal.ts';

type Options = RunFilterOptions & { allow?: string[]; dryRun?: boolean; json?: boolean };

/** `status` is the retry's. `kept` counts the steps that it takes from the record. */
type Retried = { source_run_id: string; run_id: string | null; status: string; kept: number; note: string };

/** Leaves out trials, and the runs that another stands for: its parent, or the retry that it has had. */
async function* matching({ context, tables }: Engine, filter: RunFilter, limit?: number): AsyncGenerator<Run> {
  for await (const { run_id } of matchingRuns(tables, { ...filter, status: filter.status ?? 'failed' }, limit)) {
    const run = await context.runs.load(run_id);
    const { rehearsal, delegatedBy, deferredFrom } = run.origin;
    if (rehearsal || delegatedBy || deferredFrom || !hasSomethingToRetry(run)) continue;
    if ((await context.runs.load(retryIdOf(run))).status === 'new') yield run;
  }
}

/** All are found first, so that a mistyped id starts nothing, and no retry is found as a failed run itself. */
async function idsOf(engine: Engine, ids: string[], filter: RunFilter, limit?: number): Promise<Map<string, string>> {
  const retryIds = new Map<string, string>();
  const add = (run: Run): unknown => retryIds.set(run.id, retryIdOf(run));
  for (const id of ids) add(accepted(await findRun(engine.context, DEV_USER, id)));
  if (ids.length === 0) for await (const run of matching(engine, filter, limit)) add(run);
  return retryIds;
}

const outcomeOf = (source_run_id: string, run: Run): Retried => ({
  source_run_id,
  run_id: run.id,
  status: shownStatus(run),
  kept: run.steps.count(({ inherited }) => !!inherited),
  note: run.outcome?.error?.message ?? (hasSomethingToRetry(run) ? 'Some items failed again.' : ''),
});

async function retryAll({ context }: Engine, ids: Iterable<string>, { allow, dryRun }: Options): Promise<Retried[]> {
  const signal = stopSignal();
  const retries: (Retried | Promise<Retried>)[] = [];
  for (const source_run_id of ids) {
    if (signal.aborted) break;
    const begun = await (dryRun ? planRetry : retryRun)(context, DEV_USER, source_run_id, { allowAgents: allow });
    const unbegun = { source_run_id, run_id: null, kept: 0, note: '' };
    if (!begun.ok) retries.push({ ...unbegun, status: 'refused', note: begun.refusal.message });
    else if (!('run' in begun.value)) retries.push({ ...unbegun, status: 'would_retry', kept: begun.value.kept });
    else if (dryRun) retries.push(outcomeOf(source_run_id, begun.value.run));
    else
      retries.push(
        awaitRun(context, begun.value.run.id, isAtRest, { signal }).then((run) => outcomeOf(source_run_id, run)),
      );
  }
  const retried = await Promise.all(retries);
  if (signal.aborted) warn('Interrupted. A server finishes the retries that have begun.');
  return retried;
}

export default async function retry(path: string, ids: string[], options: Options): Promise<ExitCode> {
  const filter = runFilterOf(options);
  refuseIdsWithFilters(ids, filter);
  if (ids.length === 0 && !isFiltered(filter)) {
    throw new Mistake(
      'Say which runs: give their ids, or a filter such as --since 1d. --dry-run shows what it would do.',
    );
  }
  const retried = await withOwnEngine(path, await settingsOfExistingStore(), async (engine, ownRuns) => {
    const retryIds = await idsOf(engine, ids, filter, options.limit);
    if (!options.dryRun) for (const id of retryIds.values()) ownRuns.add(id);
    return retryAll(engine, retryIds.keys(), options);
  });
  const rows = retried.map(({ source_run_id, run_id, status, kept, note }) => [
    exact(source_run_id),
    run_id ?? '',
    status,
    `${kept}`,
    oneLine(note),
  ]);
  if (options.json) printJson(retried);
  else
    print(
      rows.length === 0
        ? 'No run to retry.'
        : inColumns([['RUN', 'RETRY', 'STATUS', 'KEPT', 'NOTE'], ...rows]).join('\n'),
    );
  if (retried.length === 0 && filter.status === undefined) {
    warn('Only failed runs were looked for. For those that succeeded with failed items, add --status success.');
  }
  const unfinished = retried.filter(
    ({ status, note }) => note !== '' || (status !== 'success' && status !== 'would_retry'),
  );
  if (unfinished.length === 0) return EXIT.ok;
  return unfinished.every(({ status }) => status === 'waiting_input') ? EXIT.waiting : EXIT.failed;
}
