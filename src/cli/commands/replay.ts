import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { runNotFound } from '../../../commands/find.ts';
import type { EventLog } from '../../../projections/ports.ts';
import { describeDifference } from '../../replay/describe.ts';
import { Records } from '../../replay/records.ts';
import { Today } from '../../replay/today.ts';
import { readSettings } from '../../settings.ts';
import { loadAppQuietly } from '../app/load-app.ts';
import { withExistingStorage } from '../existing-storage.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { type Replayed, replayBatch } from '../replay/batch.ts';
import { type Listed, replayInParallel } from '../replay/in-parallel.ts';
import { requireStore } from '../require-store.ts';
import { matchingRuns, type RunFilterOptions, refuseIdsWithFilters, runFilterOf } from '../run-filters.ts';
import { print, printJson } from '../terminal.ts';
import { withLog } from '../with-log.ts';
import { counted } from '../wording.ts';

type Options = RunFilterOptions & { jobs?: number; json?: boolean };
type Replay = (records: Records, listed: Listed) => Promise<ExitCode>;

const MAX_USUAL_JOBS = 4;

/** Each run is told as it comes, so that nothing is kept of it. */
async function tell(replayed: AsyncIterable<Replayed>, json = false): Promise<ExitCode> {
  let [runs, differing] = [0, 0];
  for await (const { runId, difference } of replayed) {
    runs += 1;
    if (difference) differing += 1;
    const told = difference && { run_id: difference.runId, step: difference.step, changes: difference.changes };
    if (json) printJson({ run_id: runId, matches: !difference, difference: told ?? null });
    else if (difference) print(`${describeDifference(runId, difference)}\n`);
  }
  // In CI, a mistyped filter must not pass for a success.
  if (runs === 0) throw new Mistake('No run was found to replay. "refold runs" lists those that the store has.');
  const differ = `${differing} ${differing === 1 ? 'differs' : 'differ'}. "-" is the record, and "+" is today's code.`;
  if (!json) print(`Replayed ${counted(runs, 'run')}: ${differing === 0 ? 'all match.' : differ}`);
  return differing === 0 ? EXIT.ok : EXIT.failed;
}

async function replayNamed(store: EventLog, ids: string[], replay: Replay): Promise<ExitCode> {
  const records = new Records(store);
  for (const id of ids) if (!(await records.find(id))) throw new Mistake(runNotFound(id).refusal.message);
  return replay(
    records,
    [...new Set(ids)].map((run_id) => ({ run_id })),
  );
}

export default async function replayCommand(appPath: string, ids: string[], options: Options): Promise<ExitCode> {
  const { jobs = Math.min(availableParallelism(), MAX_USUAL_JOBS), limit, json } = options;
  const filter = runFilterOf(options);
  refuseIdsWithFilters(ids, filter);
  if (jobs > availableParallelism() * 2)
    throw new Mistake(`--jobs must be at most ${availableParallelism() * 2} on this machine.`);
  // Nearly all that a replay makes is garbage, of which V8 would let each thread pile up three times its live heap.
  setFlagsFromString('--heap-growing-percent=50');
  const settings = readSettings(process.env);
  const today = new Today(await loadAppQuietly(appPath, settings), settings);
  await requireStore(settings.eventStoreUrl);
  const replay: Replay = (records, listed) =>
    tell(replayInParallel(listed, { appPath, jobs, here: (batch) => replayBatch(today, records, batch) }), json);
  return ids.length > 0
    ? withLog(settings.eventStoreUrl, (log) => replayNamed(log, ids, replay))
    : withExistingStorage(({ log, tables }) => replay(new Records(log), matchingRuns(tables, filter, limit)));
}
