import { runNotFound } from '../../../commands/find.ts';
import { openEventStore } from '../../adapters/event-store/index.ts';
import { requireStore } from '../../backup/existing-store.ts';
import { describeDifference } from '../../replay/describe.ts';
import { Records } from '../../replay/records.ts';
import { replayRun } from '../../replay/replay-run.ts';
import { Today } from '../../replay/today.ts';
import { readSettings } from '../../settings.ts';
import { opening } from '../../storage.ts';
import { loadAppQuietly } from '../app/own-engine.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { withExistingStorage } from '../history/existing-storage.ts';
import { matchingRuns, type RunFilterOptions, refuseIdsWithFilters, runFilterOf } from '../run-filters.ts';
import { print, printJson } from '../terminal.ts';
import { counted } from '../wording.ts';

type Options = RunFilterOptions & { json?: boolean };
type Tally = { runs: number; differing: number };
type Listed = Iterable<{ run_id: string }> | AsyncIterable<{ run_id: string }>;

/** Each run is told as it is done, so that nothing is kept of it. One that was erased since it was listed is passed over. */
async function replayAll(today: Today, records: Records, listed: Listed, json = false): Promise<Tally> {
  const tally = { runs: 0, differing: 0 };
  for await (const { run_id } of listed) {
    const recording = await records.find(run_id);
    if (!recording) continue;
    const difference = await replayRun(today, records, recording);
    tally.runs += 1;
    if (difference) tally.differing += 1;
    const told = difference && { run_id: difference.runId, step: difference.step, changes: difference.changes };
    if (json) printJson({ run_id, matches: !difference, difference: told ?? null });
    else if (difference) print(`${describeDifference(run_id, difference)}\n`);
  }
  return tally;
}

/** It opens only the log. */
async function replayNamed(today: Today, url: string, ids: string[], json?: boolean): Promise<Tally> {
  const store = await opening('EVENT_STORE_URL', openEventStore(url));
  try {
    const records = new Records(store);
    for (const id of ids) if (!(await records.find(id))) throw new Mistake(runNotFound(id).refusal.message);
    return await replayAll(
      today,
      records,
      [...new Set(ids)].map((run_id) => ({ run_id })),
      json,
    );
  } finally {
    await store.close();
  }
}

export default async function replay(path: string, ids: string[], options: Options): Promise<ExitCode> {
  const filter = runFilterOf(options);
  refuseIdsWithFilters(ids, filter);
  const settings = readSettings(process.env);
  const today = new Today(await loadAppQuietly(path, settings), settings);
  await requireStore(settings.eventStoreUrl);
  const { runs, differing } = await (ids.length > 0
    ? replayNamed(today, settings.eventStoreUrl, ids, options.json)
    : withExistingStorage(({ log, tables }) =>
        replayAll(today, new Records(log), matchingRuns(tables, filter, options.limit), options.json),
      ));
  // In CI, a mistyped filter must not pass for a success.
  if (runs === 0) throw new Mistake('No run was found to replay. "refold runs" lists those that the store has.');
  const summary =
    differing === 0
      ? 'all match.'
      : `${differing} ${differing === 1 ? 'differs' : 'differ'}. "-" is the record, and "+" is today's code.`;
  if (!options.json) print(`Replayed ${counted(runs, 'run')}: ${summary}`);
  return differing === 0 ? EXIT.ok : EXIT.failed;
}
