const MAX_BACKOFF_MS = 30_000;

/** Doubles with each earlier failure, up to a cap that is never below the first delay. */
export const backoffMs = (firstMs: number, failures: number): number =>
  Math.min(firstMs * 2 ** Math.min(failures, 32), Math.max(MAX_BACKOFF_MS, firstMs));
