import type { Logger } from '../../../projections/ports.ts';

const REMINDER_MS = 60_000;

/** Logs a job's failures once a minute at most, and the recovery from each that it logged. */
export class Trouble {
  private loggedAtMs = -Infinity;
  private isOpen = false;
  private readonly logger: Logger;
  private readonly fields: object;

  constructor(logger: Logger, fields: object) {
    this.logger = logger;
    this.fields = fields;
  }

  report(error: unknown, message: string): void {
    if (performance.now() - this.loggedAtMs < REMINDER_MS) return;
    this.loggedAtMs = performance.now();
    this.isOpen = true;
    this.logger.error({ ...this.fields, reason: error instanceof Error ? error.message : String(error) }, message);
  }

  end(message: string): void {
    if (this.isOpen) this.logger.info(this.fields, message);
    this.isOpen = false;
  }
}
