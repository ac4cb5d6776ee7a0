import { z } from 'zod';
import type { Principal } from '../../aggregates/principal.ts';
import { invalid, ok, type Result } from '../../aggregates/refusal.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { findRun, runNotFound } from '../../commands/find.ts';
import { runAt } from '../../projections/run-at.ts';
import type { Dependencies } from '../http/dependencies.ts';

export const countFromOne = z
  .string()
  .regex(/^[1-9]\d{0,14}$/, 'must be a whole number from 1')
  .transform(Number);

export const AtVersion = z.object({
  version: countFromOne.optional().describe('Read the run as it stood after its event of this version.'),
});

/** As `findRun`, and at the version if one is given. */
export async function findRunAt(
  { context, log }: Dependencies,
  who: Principal,
  id: string,
  version: number | undefined,
): Promise<Result<Run>> {
  const run = await findRun(context, who, id);
  if (!run.ok || version === undefined) return run;
  const latest = run.value.version;
  if (version > latest) return invalid({ field: 'version', reason: `must be from 1 to ${latest}, the run's latest` });
  const earlier = await runAt(log, run.value, version);
  return earlier ? ok(earlier) : runNotFound(id);
}
