import { type Ports, StoreUnavailable } from './ports.ts';

const RETRY_MS = 200;

/** Repeats a read through an outage. A caller who was told of a failure might start again a run that is going on. */
export async function patiently<Value>(
  { timers }: Pick<Ports, 'timers'>,
  read: () => Promise<Value>,
  until: Pick<AbortSignal, 'aborted'>,
): Promise<Value> {
  for (;;) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof StoreUnavailable) || until.aborted) throw error;
      await new Promise<void>((resolve) => timers.after(RETRY_MS, resolve));
    }
  }
}
