export type OutboundReason = 'forbidden' | 'breaker_open' | 'unreachable' | 'timeout' | 'too_large' | 'redirects';

/** Its message names at most the origin, because a path or a query may hold a secret. */
export class OutboundFailure extends Error {
  override readonly name = 'OutboundFailure';

  constructor(
    readonly reason: OutboundReason,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
