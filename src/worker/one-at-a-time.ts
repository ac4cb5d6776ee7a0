import { withFields } from '../../projections/log-fields.ts';
import type { Surroundings } from './surroundings.ts';
import { persistently } from './waiting.ts';

/** Work that failed through a bug is not tried again sooner. */
const PAUSE_AFTER_FAILURE_MS = 30_000;

/** Does the work of each key in turn. A request that comes meanwhile is served once more afterwards. */
export class OneAtATime {
  private readonly underWay = new Map<string, { again?: () => Promise<void>; done: Promise<void> }>();
  private readonly failedAtMs = new Map<string, number>();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly stopped: AbortSignal,
  ) {}

  /** `about` goes on its log lines. */
  do(key: string, work: () => Promise<void>, about: object = {}): Promise<void> {
    const { context } = this.surroundings;
    const busy = this.underWay.get(key);
    if (busy) {
      busy.again = work;
      return busy.done;
    }
    const sinceFailureMs = context.clock.monotonicMs() - (this.failedAtMs.get(key) ?? Number.NEGATIVE_INFINITY);
    if (this.stopped.aborted || sinceFailureMs < PAUSE_AFTER_FAILURE_MS) return Promise.resolve();
    this.failedAtMs.delete(key);
    const logger = withFields(this.surroundings.logger, about);
    const done = persistently({ timers: context.timers, logger, signal: this.stopped }, work)
      .catch((err: unknown) => {
        this.failedAtMs.set(key, context.clock.monotonicMs());
        if (!this.stopped.aborted) logger.error({ err, chore: key }, 'Work that was due failed.');
      })
      .then(() => {
        const again = this.underWay.get(key)?.again;
        this.underWay.delete(key);
        return again && this.do(key, again, about);
      });
    this.underWay.set(key, { done });
    return done;
  }

  async finish(): Promise<void> {
    while (this.underWay.size > 0) await Promise.all([...this.underWay.values()].map(({ done }) => done));
  }
}
