import { StoreUnavailable } from '../../../commands/ports.ts';
import { type Engine, startEngine } from '../../../src/engine.ts';
import { type Runtime, runtimeOn } from '../../../src/runtime.ts';
import { readSettings, type Settings } from '../../../src/settings.ts';
import { appOf } from '../story/app.ts';
import type { World } from '../world.ts';
import { Process } from './scheduler.ts';

export type Node = { process: Process; engine: Engine; runtime: Runtime };

const LEASE_MS = 10_000;
const MAX_SKEW_MS = 15_000;

/** The nodes, and a supervisor that starts another whenever one ends. */
export class Cluster {
  /** Those that are up, and not stopping. */
  nodes: Node[] = [];
  /** Of the app, for each process that starts from now on. */
  release = 1;
  /** One for each node. */
  readonly roles: readonly Process['role'][];
  readonly slots: number;
  private readonly settings: Settings;
  private lives = 0;
  /** The key `undefined` stands for every process. */
  private readonly cutOffUntilMs = new Map<Process | undefined, number>();

  constructor(private readonly world: World) {
    this.roles = world.dice.pick([
      ['all', 'all'],
      ['all', 'all'],
      ['all', 'all', 'all'],
      ['api', 'worker', 'all'],
    ]);
    this.slots = world.dice.pick([1, 2, 256]);
    this.settings = readSettings({
      EVENT_STORE_URL: 'sqlite::memory:',
      REFOLD_SECRET: 'a secret that the simulated nodes share',
      WORKER_LEASE_SECONDS: String(LEASE_MS / 1000),
      SERVER_SHUTDOWN_TIMEOUT_SECONDS: String(world.dice.pick([1, 15])),
      A2A_CLIENT_REQUEST_TIMEOUT_SECONDS: '5',
      LIMIT_RUNS_PER_WORKER: String(this.slots),
    });
  }

  get isWhole(): boolean {
    return this.nodes.length === this.roles.length;
  }

  boot(delayMs: number, role: Process['role']): void {
    const { scheduler, dice } = this.world;
    scheduler.after(delayMs, undefined, () => {
      const process = new Process(`node-${++this.lives}`, scheduler.nowMs - dice.between(1, 1000), this.release, role);
      if (this.world.rates.has('clock jump')) this.skew(process);
      scheduler.after(0, process, () => void this.start(process));
    });
  }

  end(process: Process, fate: Exclude<Process['fate'], 'alive'>): void {
    if (!process.isAlive || process === this.world.scheduler.outside) return;
    this.world.trace(() => `has ${fate === 'poisoned' ? 'died of a bad run' : fate}`, process);
    process.fate = fate;
    this.withdraw(process);
    this.boot(this.world.dice.between(100, 6000), process.role);
  }

  /** It may last longer than a lease. */
  stall(process: Process): void {
    const durationMs = this.world.dice.between(0.5, 3) * LEASE_MS;
    process.stalledUntilMs = Math.max(process.stalledUntilMs, this.world.troubleFor(durationMs));
    this.world.trace(() => `stalls for ${Math.round(durationMs)} ms`, process);
  }

  skew(process: Process): void {
    process.skewMs = this.world.dice.whole(-MAX_SKEW_MS, MAX_SKEW_MS);
    this.world.trace(() => `has a clock that is off by ${process.skewMs} ms`, process);
  }

  /** From the store: one process, or all. */
  cutOff(process?: Process): void {
    const durationMs = this.world.dice.between(0.05, 2) * LEASE_MS;
    this.cutOffUntilMs.set(process, this.world.troubleFor(durationMs));
    this.world.trace(() => `cannot reach the store for ${Math.round(durationMs)} ms`, process);
  }

  isCutOff(process: Process): boolean {
    const untilMs = Math.max(this.cutOffUntilMs.get(process) ?? 0, this.cutOffUntilMs.get(undefined) ?? 0);
    return this.world.scheduler.nowMs < untilMs;
  }

  stop({ process, engine }: Node): void {
    this.withdraw(process);
    this.world.trace(() => 'is asked to stop', process);
    this.world.scheduler.after(0, process, () => void engine.stop().then(() => this.end(process, 'stopped')));
  }

  private withdraw(process: Process): void {
    this.nodes = this.nodes.filter((node) => node.process !== process);
  }

  private async start(process: Process): Promise<void> {
    try {
      const engine = await startEngine(
        appOf(process.release),
        { ...this.settings, role: process.role },
        { expose: [] },
      );
      this.world.trace(() => `is up, with release ${process.release} and the role ${process.role}`);
      if (process.isAlive) this.nodes.push({ process, engine, runtime: runtimeOn(engine) });
    } catch (error) {
      if (![error, (error as Error).cause].some((each) => each instanceof StoreUnavailable)) throw error;
      this.end(process, 'stopped');
    }
  }
}
