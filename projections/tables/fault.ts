/**
 * An `outage` may pass by itself, a `mistake` needs someone to change a setting or the database, and `contention` is
 * another connection being in the way.
 */
export type FaultKind = 'outage' | 'mistake' | 'contention' | 'other';

/** A failure of the read database. Its message is one line, with no password and no statement in it. */
export class TablesFault extends Error {
  override readonly name = 'TablesFault';
  readonly kind: FaultKind;

  constructor(kind: FaultKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

export const isFault = (error: unknown, ...kinds: FaultKind[]): error is TablesFault =>
  error instanceof TablesFault && kinds.includes(error.kind);

export const isContention = (error: unknown): boolean =>
  isFault(error, 'contention') || /^SQLITE_BUSY/.test((error as NodeJS.ErrnoException).code ?? '');
