import type { ToolContext } from '../../../src/index.ts';
import type { Process } from '../machine/scheduler.ts';
import type { World } from '../world.ts';
import { type Payment, TOOL_TIMEOUT_MS, TOOLS, type ToolName } from './app.ts';

/** One time that a tool's code was run. */
export type ToolRun = Payment & { tool: ToolName; key: string; runId: string; on: Process; signal: AbortSignal };

/** The system outside refold on which the tools act. */
export class Bank {
  /** Its place in here is an entry's receipt. */
  readonly ledger: ToolRun[] = [];
  /** Requests that have been sent, and will take effect whatever becomes of their sender. */
  inFlight = 0;

  constructor(private readonly world: World) {}

  async call(tool: ToolName, payment: Payment, context: ToolContext): Promise<{ receipt: number | null }> {
    const { world } = this;
    const { scheduler, dice } = world;
    const { idempotencyKey: key, runId, signal } = context;
    const run: ToolRun = { ...payment, tool, key, runId, signal, on: scheduler.current };
    // A process that a tool has just killed still settles the promises of that task.
    if (!run.on.isAlive) return new Promise(() => {});
    world.trace(() => `begins ${tool} ${run.tag} for ${run.amount}`);
    world.tell('toolBegins', run);
    if (tool === 'explode') world.cluster.end(run.on, 'poisoned');

    const durationMs = dice.between(1, dice.pick([50, 2000, 2000, 2000, 6000, 2 * TOOL_TIMEOUT_MS]));
    const isDeclined = dice.chance(0.1);
    let receipt: number | null = null;
    if (!isDeclined && !('readOnly' in TOOLS[tool])) {
      this.inFlight += 1;
      scheduler.after(dice.between(0, durationMs), undefined, () => {
        receipt = this.book(run);
      });
    }
    await new Promise<void>((resolve, reject) => {
      scheduler.after(durationMs, run.on, resolve);
      if (dice.chance(0.5)) signal.addEventListener('abort', () => reject(signal.reason));
    });
    world.tell('toolEnds', run);
    if (isDeclined) throw new Error('The bank declined, and did nothing.');
    return { receipt };
  }

  private book(run: ToolRun): number {
    this.inFlight -= 1;
    const earlier = 'idempotent' in TOOLS[run.tool] ? this.ledger.findIndex(({ key }) => key === run.key) : -1;
    if (earlier !== -1) return earlier;
    this.world.trace(() => `the bank books ${run.tag}`);
    return this.ledger.push(run) - 1;
  }
}
