import type { Difference } from '../../replay/difference.ts';
import type { Records } from '../../replay/records.ts';
import { replayRun } from '../../replay/replay-run.ts';
import type { Today } from '../../replay/today.ts';

export type Replayed = { runId: string; difference?: Difference };

/** A run that was erased since it was listed is passed over. */
export async function replayBatch(today: Today, records: Records, runIds: readonly string[]): Promise<Replayed[]> {
  const replayed: Replayed[] = [];
  for (const runId of runIds) {
    const recording = await records.find(runId);
    if (recording) replayed.push({ runId, difference: await replayRun(today, records, recording) });
  }
  return replayed;
}
