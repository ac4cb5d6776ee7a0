const oneLine = (text: string): string => text.replace(/\s*\p{Cc}\s*/gu, ' ');

/** A mistake in the user's app or settings. Its message is one line that names it. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
  /** One line for each mistake. Those of an app's flows are all found at once. */
  readonly problems: readonly string[];

  constructor(problems: string | readonly string[], options?: ErrorOptions) {
    const lines = [problems].flat().map(oneLine);
    super(lines.join(' '), options);
    this.problems = lines;
  }
}
