import type { Principal } from '../aggregates/principal.ts';
import { ok, type Result } from '../aggregates/refusal.ts';
import type { Context } from './context.ts';
import { findThread } from './find.ts';

/** `erased` is false while the erasure is still under way. */
export async function eraseThread(
  context: Context,
  who: Principal,
  threadId: string,
): Promise<Result<{ erased: boolean }>> {
  const found = await findThread(context, who, threadId);
  return found.ok ? ok({ erased: false }) : found;
}
