import type { EventLog, Logger } from '../ports.ts';
import type { Progress } from './progress.ts';

const FAR_BEHIND_MS = 30_000;

/** `behindMs` is the age of the oldest event that the tables lack. `stopped` tables need a person: see the log. */
export type Lag = { caughtUp: boolean; behindMs: number; stopped: boolean };

export class LagMeter {
  readonly #log: EventLog;
  readonly #progress: Progress;
  readonly #startedMs = Date.now();
  #isFarBehind = false;

  constructor(log: EventLog, progress: Progress) {
    this.#log = log;
    this.#progress = progress;
  }

  async measure(): Promise<Lag> {
    const { reached, fault, hasEnded: stopped } = this.#progress;
    // Nothing is known of tables that were never seen.
    if (reached === undefined) return { caughtUp: false, behindMs: Date.now() - this.#startedMs, stopped };
    const [lacking] = await this.#log.readAll(reached, 1);
    const behindMs = lacking ? Math.max(Date.now() - Date.parse(lacking.event.at), 0) : 0;
    return { caughtUp: !lacking && !fault, behindMs, stopped };
  }

  /** Logs only a change. */
  async report(logger: Logger): Promise<void> {
    const { behindMs } = await this.measure();
    if (behindMs > FAR_BEHIND_MS === this.#isFarBehind) return;
    this.#isFarBehind = !this.#isFarBehind;
    if (this.#isFarBehind) logger.warn({ behindMs }, 'The tables are far behind the log, so lists are stale.');
    else logger.info({ behindMs }, 'The tables have caught up with the log.');
  }
}
