import { EXIT } from './exit.ts';

/** Aborts at the first SIGINT or SIGTERM. A second one exits at once, which loses nothing: the log has it all. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  const onSignal = (): void => (stop.signal.aborted ? process.exit(EXIT.interrupted) : stop.abort());
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  return stop.signal;
}

export const whenAborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
