import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError, changed, type Envelope, get, getAll } from './client.ts';
import { type Agent, hasEnded, type Timeline } from './shapes.ts';

const AFTER_OUTAGE_MS = 3000;
/** Polling keeps the server busy for at most one part in this many. */
const REST_FACTOR = 5;
/** A slider that is dragged then stays within the default rate limit. */
const LEAST_PERIOD_MS = 50;
const WHILE_WORKING_MS = 400;
const WHILE_WAITING_MS = 2000;

export type Loaded<Data> = Partial<Envelope<Data>> & { error?: Error; retry(): void };

type Options<Data> = { pollMs?(data: Data): number | undefined; read?(path: string): Promise<Envelope<Data>> };

const mayPass = (error: unknown): boolean =>
  error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);

/**
 * What the path gives, kept up to date. The last answer stays until the next path's has come, and there is one request at
 * a time, so dragging a slider skips the places that the server has no time for.
 */
export function useData<Data>(path: string | undefined, { pollMs, read = get }: Options<Data> = {}): Loaded<Data> {
  const [state, setState] = useState<Omit<Loaded<Data>, 'retry'>>({});
  const [round, setRound] = useState(0);
  const queue = useRef(Promise.resolve());
  const retry = (): void => setRound((before) => before + 1);
  useEffect(() => changed.listen(retry), []);
  useEffect(() => {
    let isWanted = true;
    let timer: number | undefined;
    async function load(): Promise<void> {
      if (!isWanted || path === undefined) return;
      const began = performance.now();
      let waitMs: number | undefined;
      try {
        const answer = await read(path);
        setState(answer);
        waitMs = pollMs?.(answer.data);
      } catch (error) {
        setState((before) => ({ ...(mayPass(error) && before), error: error as Error }));
        waitMs = mayPass(error) ? AFTER_OUTAGE_MS : undefined;
      }
      if (isWanted && waitMs) timer = setTimeout(enqueue, Math.max(waitMs, REST_FACTOR * (performance.now() - began)));
      await new Promise((resolve) => setTimeout(resolve, began + LEAST_PERIOD_MS - performance.now()));
    }
    function enqueue(): void {
      queue.current = queue.current.then(load);
    }
    enqueue();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [path, round]);
  return { ...state, retry };
}

export const useAgents = (): Loaded<Agent[]> => useData<Agent[]>('api/agents/published', { read: getAll });

/** Follows a run until it ends. */
export const untilEnded: Options<Timeline> = {
  pollMs: ({ run }) =>
    hasEnded(run) ? undefined : run.status === 'waiting_input' ? WHILE_WAITING_MS : WHILE_WORKING_MS,
};

export type Action = { isBusy: boolean; error?: Error; perform(work: () => Promise<unknown>): void };

/** For a button or a form: it works once at a time, and keeps what went wrong. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'perform'>>({ isBusy: false });
  async function perform(work: () => Promise<unknown>): Promise<void> {
    if (state.isBusy) return;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error: error as Error });
    }
  }
  return { ...state, perform };
}
