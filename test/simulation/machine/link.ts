import { StoreUnavailable } from '../../../commands/ports.ts';
import type { World } from '../world.ts';
import type { Process } from './scheduler.ts';

/** One process's way to the database server. A query and its answer each take time, in which anything may happen. */
export class Link {
  readonly caller: Process;

  constructor(private readonly world: World) {
    this.caller = world.scheduler.current;
  }

  latencyMs(): number {
    const { dice } = this.world;
    return this.world.strikes('slow query', 1500) ? dice.between(50, 1500) : dice.between(0.2, 4);
  }

  /** `work` runs at the server, even if the caller has died since. It may throw. */
  query<Value>(work: () => Value | Promise<Value>): Promise<Value> {
    const { world, caller } = this;
    return new Promise((resolve, reject) => {
      if (!caller.isAlive) return;
      world.scheduler.after(this.latencyMs(), undefined, () => {
        const answer = (settle: () => void): unknown => world.scheduler.after(this.latencyMs(), caller, settle);
        try {
          if (world.cluster.isCutOff(caller)) throw unavailable();
          const value = work();
          answer(() => resolve(value));
        } catch (error) {
          answer(() => reject(error));
        }
      });
    });
  }
}

export const unavailable = (): StoreUnavailable => new StoreUnavailable('The simulated store did not answer.');
