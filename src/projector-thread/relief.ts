import { Worker } from 'node:worker_threads';
import type { Logger } from '../../projections/ports.ts';
import type { Relief } from '../../projections/tables/projector.ts';
import type { Settings } from '../settings.ts';

export type ThreadSettings = Pick<Settings, 'eventStoreUrl' | 'readModelUrl' | 'logLevel' | 'secrets'>;

/** At this rate the tables take about a tenth of the event loop. */
const BUSY = { events: 4000, withinMs: 2000 };

/** Under sustained load the tables are kept by a thread, so that runs have the event loop. An idle process has none. */
export class ProjectorThread implements Relief {
  isAtWork = false;
  private thread: { worker: Worker; exited: Promise<void> } | undefined;
  private window = { sinceMs: 0, events: 0 };
  private isOver = false;

  constructor(
    private readonly settings: ThreadSettings,
    private readonly logger: Logger,
    private readonly program = new URL('projector-thread.js', import.meta.url),
  ) {}

  folded(events: number): void {
    const nowMs = performance.now();
    if (nowMs - this.window.sinceMs > BUSY.withinMs) this.window = { sinceMs: nowMs, events: 0 };
    this.window.events += events;
    if (this.window.events >= BUSY.events && !this.isOver) this.thread ??= this.start();
  }

  async stop(): Promise<void> {
    this.isOver = true;
    this.thread?.worker.ref();
    this.thread?.worker.postMessage('stop');
    await this.thread?.exited;
  }

  private start(): ProjectorThread['thread'] {
    const { eventStoreUrl, readModelUrl, logLevel, secrets } = this.settings;
    const workerData: ThreadSettings = { eventStoreUrl, readModelUrl, logLevel, secrets };
    // The host's preloads, such as a loader or a tracer, are not for this thread.
    // It has no heap limit of its own: it folds whole runs, and V8 can abort the process when a thread reaches one.
    const worker = new Worker(this.program, { workerData, execArgv: [] });
    worker.once('message', () => {
      this.isAtWork = true;
    });
    worker.once('error', (err) => {
      this.isOver = true;
      this.logger.warn({ err }, 'The tables cannot have a thread of their own, and go on sharing that of the runs.');
    });
    const exited = new Promise<void>((resolve) =>
      worker.once('exit', () => {
        [this.isAtWork, this.thread] = [false, undefined];
        resolve();
      }),
    );
    worker.unref();
    return { worker, exited };
  }
}
