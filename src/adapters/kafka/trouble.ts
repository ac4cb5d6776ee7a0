import type { Logger } from '../../../projections/ports.ts';

const REMINDER_MS = 60_000;

/** Logs a job's lasting or recurring failure once a minute, and the recovery from each that it logged. */
export class Trouble {
  private last?: { atMs: number; reason: string };
  private isOpen = false;

  constructor(
    private readonly logger: Logger,
    private readonly fields: object,
  ) {}

  report(error: unknown, message: string): void {
    const [atMs, reason] = [performance.now(), error instanceof Error ? error.message : String(error)];
    if (this.last && atMs - this.last.atMs < REMINDER_MS && (this.isOpen || reason === this.last.reason)) return;
    this.last = { atMs, reason };
    this.isOpen = true;
    this.logger.error({ ...this.fields, reason }, message);
  }

  end(message: string): void {
    if (this.isOpen) this.logger.info(this.fields, message);
    this.isOpen = false;
  }
}
