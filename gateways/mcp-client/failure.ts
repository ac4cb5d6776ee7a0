import type { McpErrorCode } from '../../aggregates/failure.ts';

/**
 * `unsent`: the server never took the call, and may next time. `final`: it, or refold, said no, and would again.
 * `in_doubt`: the call may have taken effect. `failed`: it ran and went wrong.
 */
export type Fate = 'unsent' | 'final' | 'in_doubt' | 'failed';

/** Its message holds no URL, header or command line, any of which may have a secret in it. */
export class McpFailure extends Error {
  override readonly name = 'McpFailure';

  constructor(
    readonly code: McpErrorCode,
    readonly fate: Fate,
    message: string,
  ) {
    super(message);
  }
}

export const fateOf = (thrown: unknown): Fate | undefined => (thrown instanceof McpFailure ? thrown.fate : undefined);
