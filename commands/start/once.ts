import { keyedId, keyOf } from '../../aggregates/keyed-ids.ts';
import { ownerOf, type Principal } from '../../aggregates/principal.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { Context } from '../context.ts';
import { isErased } from '../find.ts';
import type { Started } from './record.ts';

const KEY_REUSED = refused(
  'IDEMPOTENCY_KEY_REUSED',
  'This Idempotency-Key was used for another request. Send the first request again, or choose a new key.',
);

/** Each user has their own keys for each `use`. */
type KeyedRequest = { use: 'create' | 'replay'; who: Principal; key: string; requestDigest: string };

/** Begins a run at most once for an idempotency key. The same request again gives the first run. */
export async function once(
  context: Context,
  { use, who, key, requestDigest }: KeyedRequest,
  begin: (runId: string) => Promise<Result<Started>>,
): Promise<Result<Started>> {
  const runId = keyedId('idem-', keyOf(use, ownerOf(who), key));
  // Before any check, so that the first run is still found after its agent has changed or gone.
  const earlier = await context.runs.load(runId);
  if (earlier.status !== 'new') {
    const isRepeat = earlier.origin.requestDigest === requestDigest && !(await isErased(context, earlier));
    return isRepeat ? ok({ run: earlier, created: false }) : KEY_REUSED;
  }
  const started = await begin(runId);
  return !started.ok && started.refusal.code === 'RUN_ALREADY_EXISTS' ? KEY_REUSED : started;
}
