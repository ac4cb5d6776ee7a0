import { AsyncLocalStorage } from 'node:async_hooks';

type Call = { runId: string };

/**
 * A tool that waits for another run gives up its own run's slot, or a worker full of such tools would wait for ever.
 * Following a call through its promises slows every promise of the process, so it is done only while the worker is
 * crowded. That is enough: the last tool to begin before a deadlock begins on a full worker.
 */
export class LentSlots {
  private readonly current = new AsyncLocalStorage<Call>();
  private readonly followed = new Set<Call>();
  private readonly lending = new Set<Call>();

  constructor(private readonly isCrowded: () => boolean) {}

  get size(): number {
    return this.lending.size === 0 ? 0 : new Set([...this.lending].map(({ runId }) => runId)).size;
  }

  /** Runs the user's code on behalf of a run. */
  around<Value>(runId: string, work: () => Promise<Value>): Promise<Value> {
    if (!this.isCrowded()) return work();
    const call = { runId };
    this.followed.add(call);
    return this.current.run(call, work).finally(() => {
      this.followed.delete(call);
      this.lending.delete(call);
      if (this.followed.size === 0) this.current.disable();
    });
  }

  /** Says whether the caller is such code, whose slot is then free until it ends. */
  lend(): boolean {
    const call = this.current.getStore();
    if (!call || !this.followed.has(call)) return false;
    this.lending.add(call);
    return true;
  }
}
