import type { Settings } from '../../../src/settings.ts';

/** It calls back once every promise that can settle has done so. */
const realImmediate = setImmediate;

/** One life of a node, or the world outside the nodes. */
export class Process {
  fate: 'alive' | 'crashed' | 'poisoned' | 'stopped' = 'alive';
  stalledUntilMs = 0;
  /** How far its time of day is off. */
  skewMs = 0;

  constructor(
    readonly name: string,
    readonly bornAtMs = 0,
    readonly release = 1,
    readonly role: Settings['role'] = 'all',
  ) {}

  get isAlive(): boolean {
    return this.fate === 'alive';
  }
}

export type Task = { atMs: number; owner: Process | undefined; action: (() => void) | undefined };

/**
 * Runs one task at a time, with all the promises that it settles, and then jumps to the time of the next. Processes
 * reach each other only through tasks, so whatever code runs belongs to `current`. A crash drops a process's tasks,
 * and a stall puts them off.
 */
export class Scheduler {
  readonly outside = new Process('outside');
  current = this.outside;
  nowMs = 0;
  /** Latest first. */
  private readonly tasks: Task[] = [];

  /** A task with no owner is a server's or the network's. It settles no promise, and no crash stops it. */
  after(delayMs: number, owner: Process | undefined, action: () => void): Task {
    return this.insert({ atMs: this.nowMs + delayMs, owner, action });
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.after(delayMs, this.current, resolve));
  }

  /** Gives false if it is still not over after `maxTasks`, and rejects if a task throws. */
  async runUntil(isOver: () => boolean, maxTasks: number): Promise<boolean> {
    for (let count = 0; !isOver(); count++) {
      const task = this.tasks.pop();
      if (!task || count === maxTasks) return false;
      if (this.perform(task)) await new Promise((resolve) => realImmediate(resolve));
    }
    return true;
  }

  /** Says whether promises may have been settled. */
  private perform(task: Task): boolean {
    const { atMs, owner, action } = task;
    if (!action || owner?.isAlive === false) return false;
    if (owner && owner.stalledUntilMs > atMs) {
      task.atMs = owner.stalledUntilMs;
      this.insert(task);
      return false;
    }
    this.nowMs = atMs;
    this.current = owner ?? this.outside;
    action();
    return owner !== undefined;
  }

  private insert(task: Task): Task {
    const index = this.tasks.findLastIndex(({ atMs }) => atMs > task.atMs);
    this.tasks.splice(index + 1, 0, task);
    return task;
  }
}
