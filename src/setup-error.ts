/** A mistake in the user's app or settings. Its message is one line that names it. */
export class SetupError extends Error {
  override readonly name = 'SetupError';

  constructor(message: string, options?: ErrorOptions) {
    super(message.replace(/\s*\p{Cc}\s*/gu, ' '), options);
  }
}
