import type { Check, Witness } from './checks/check.ts';
import { CHECKS } from './checks/index.ts';
import { enter } from './current-world.ts';
import { History } from './history.ts';
import { Cluster } from './machine/cluster.ts';
import { type Databases, emptyDatabases } from './machine/databases.ts';
import { Dice } from './machine/dice.ts';
import { takeOverGlobals } from './machine/globals.ts';
import { Log } from './machine/log.ts';
import { Scheduler } from './machine/scheduler.ts';
import { type Fault, ratesOfFaults } from './machine/weather.ts';
import { Bank } from './story/bank.ts';
import { People } from './story/people.ts';

export type Violation = { check: string; detail: string };

/** All that one seed plays out in. */
export class World {
  readonly scheduler = new Scheduler();
  readonly databases: Databases;
  readonly log = new Log(this);
  readonly history = new History(this);
  readonly bank = new Bank(this);
  readonly people = new People(this);
  readonly dice: Dice;
  readonly cluster: Cluster;
  /** Emptied when the faults stop. */
  readonly rates: Map<Fault, number>;
  /** The faults and outcomes that this seed has met. */
  readonly met = new Set<string>();
  readonly checks: { name: string; check: Check }[];
  troubleUntilMs = 0;
  violation: Violation | undefined;

  constructor(
    seed: number,
    private readonly print?: (line: string) => void,
  ) {
    enter(this);
    takeOverGlobals(this.scheduler, seed);
    this.dice = new Dice(seed);
    this.databases = emptyDatabases(this.dice.chance(0.04));
    this.rates = ratesOfFaults(this.dice);
    this.cluster = new Cluster(this);
    this.checks = Object.entries(CHECKS).map(([name, make]) => ({
      name,
      check: make(this, (isKept, detail) => void (isKept || this.violate(name, detail))),
    }));
  }

  strikes(fault: Fault, durationMs = 0): boolean {
    const rate = this.rates.get(fault);
    if (rate === undefined || !this.dice.chance(rate)) return false;
    this.met.add(fault);
    this.troubleFor(durationMs);
    if (!/wake-up|slow/.test(fault)) this.trace(() => `FAULT: ${fault}`);
    return true;
  }

  /** Gives the time at which it ends. */
  troubleFor(durationMs: number): number {
    const untilMs = this.scheduler.nowMs + durationMs;
    this.troubleUntilMs = Math.max(this.troubleUntilMs, untilMs);
    return untilMs;
  }

  tell<Moment extends keyof Witness>(moment: Moment, ...what: Parameters<Witness[Moment]>): void {
    for (const { check } of this.checks) (check[moment] as ((...given: typeof what) => void) | undefined)?.(...what);
  }

  violate(check: string, detail: string): void {
    this.trace(() => `BROKEN: ${check}: ${detail}`);
    this.violation ??= { check, detail };
  }

  trace(line: () => string, who = this.scheduler.current): void {
    this.print?.(`${(this.scheduler.nowMs / 1000).toFixed(3).padStart(8)} ${who.name.padEnd(8)} ${line()}`);
  }
}
