// The bundle's entry: a child process that plays each seed that its parent sends.
import { playSeed } from './seed.ts';

export type Order = { seed: number; traced?: boolean; bug?: string };

async function obey({ seed, traced, bug }: Order): Promise<void> {
  Object.assign(globalThis, { plantedBug: bug });
  const trace: string[] = [];
  const outcome = await playSeed(seed, traced ? (line) => trace.push(line) : undefined);
  process.send?.({ ...outcome, trace });
}

process.on('message', (order: Order) =>
  obey(order).catch((error: unknown) => {
    console.error(error);
    process.exit(1);
  }),
);
