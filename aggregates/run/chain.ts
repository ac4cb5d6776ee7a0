import { ok, type Result, refused } from '../refusal.ts';

/** Whether work that has passed through these agents may be handed on to the target. */
export function checkChain(chain: readonly string[], target: string, maxDepth: number): Result<void> {
  const path = [...chain, target].join(' → ');
  if (chain.includes(target)) return refused('VALIDATION_FAILED', `The delegation is circular: ${path}.`);
  return chain.length > maxDepth
    ? refused('VALIDATION_FAILED', `The delegation is deeper than ${maxDepth} (LIMIT_DELEGATION_DEPTH): ${path}.`)
    : ok(undefined);
}
