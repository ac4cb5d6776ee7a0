import { EXIT } from './exit.ts';

/** Turns SIGINT and SIGTERM into an abort. A second one exits at once, which loses nothing: the log has it all. */
export class Interruptions {
  private current = new AbortController();
  isTerminating = false;

  constructor() {
    const onSignal = (name: NodeJS.Signals): void => {
      if (this.current.signal.aborted) process.exit(EXIT.interrupted);
      this.isTerminating = name === 'SIGTERM';
      this.current.abort();
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  }

  /** Aborts at the next signal. Those before count as dealt with. */
  next(): AbortSignal {
    this.current = new AbortController();
    return this.current.signal;
  }
}

export const stopSignal = (): AbortSignal => new Interruptions().next();

export const whenAborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
