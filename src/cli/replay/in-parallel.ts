import { setImmediate as turnOfLoop } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { Mistake } from '../exit.ts';
import type { Replayed } from './batch.ts';

const BATCH_SIZE = 25;
/** A thread takes a second to load the app, which fewer runs would not repay. */
const BATCHES_BEFORE_THREADS = 8;
/** This thread hands work out only between its own batches, so each of the others needs some in hand. */
const BATCHES_IN_HAND = 3;
const MAX_UNTOLD_BATCHES = 64;
const YOUNG_GENERATION_MB = 48;

type Answer = { resolve(replayed: Replayed[]): void; reject(error: Error): void };

class Thread {
  private readonly worker: Worker;
  private readonly owed: Answer[] = [];
  private isReady = false;

  constructor(appPath: string) {
    const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB };
    this.worker = new Worker(new URL('replay-thread.js', import.meta.url), { workerData: appPath, resourceLimits });
    let why = 'The app ended it.';
    this.worker.on('message', (replayed: Replayed[]) => {
      this.isReady = true;
      this.owed.shift()?.resolve(replayed);
    });
    this.worker.on('error', ({ message }) => {
      why = message;
    });
    // One that cannot load the app is given no work, and the others do it all.
    this.worker.on('exit', () => {
      this.isReady = false;
      for (const { reject } of this.owed.splice(0))
        reject(new Mistake(`A thread of the replay stopped. ${why} Try --jobs 1.`));
    });
  }

  get hasRoom(): boolean {
    return this.isReady && this.owed.length < BATCHES_IN_HAND;
  }

  replay(runIds: string[]): Promise<Replayed[]> {
    this.worker.postMessage(runIds);
    const answer = new Promise<Replayed[]>((resolve, reject) => this.owed.push({ resolve, reject }));
    // Its failure is met when its turn comes.
    answer.catch(() => {});
    return answer;
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }
}

async function* inBatches(listed: Listed): AsyncGenerator<string[]> {
  let batch: string[] = [];
  for await (const { run_id } of listed) {
    if (batch.push(run_id) < BATCH_SIZE) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}

export type Listed = Iterable<{ run_id: string }> | AsyncIterable<{ run_id: string }>;

/** `jobs` counts this thread, which works through `here`. */
type Crew = { appPath: string; jobs: number; here(runIds: string[]): Promise<Replayed[]> };

/** Gives the results in the order of the list. */
export async function* replayInParallel(listed: Listed, { appPath, jobs, here }: Crew): AsyncGenerator<Replayed> {
  const untold: (Replayed[] | Promise<Replayed[]>)[] = [];
  let threads: Thread[] = [];
  let batches = 0;
  try {
    for await (const batch of inBatches(listed)) {
      if (++batches === BATCHES_BEFORE_THREADS) threads = Array.from({ length: jobs - 1 }, () => new Thread(appPath));
      const free = threads.find(({ hasRoom }) => hasRoom);
      untold.push(free ? free.replay(batch) : await here(batch));
      await turnOfLoop();
      while (Array.isArray(untold[0]) || untold.length > MAX_UNTOLD_BATCHES) yield* (await untold.shift()) ?? [];
    }
    for (const replayed of untold) yield* await replayed;
  } finally {
    await Promise.all(threads.map((thread) => thread.stop()));
  }
}
