import { streamName } from '../../aggregates/identifiers.ts';
import { ALL_PAUSES, initial, type Pauses } from '../../aggregates/pauses.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { OneAtATime } from './one-at-a-time.ts';
import type { Surroundings } from './surroundings.ts';

/** Follows which agents are paused, whichever process pauses them. */
export class PausedAgents {
  private pauses: Pauses = initial;
  /** Runs that are known to be held, so that no scan reads them again. */
  private readonly held = new Set<string>();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly stopped: AbortSignal,
    private readonly changed: () => void,
  ) {}

  async start(): Promise<void> {
    const work = new OneAtATime(this.surroundings, this.stopped);
    const stream = streamName('pauses', ALL_PAUSES);
    const unwatch = this.surroundings.context.signals.watch(stream, () => void work.do(stream, () => this.read()));
    this.stopped.addEventListener('abort', unwatch);
    await this.read();
  }

  /** A run that is being stopped starts nothing, and may need a worker in order to end. */
  holds({ id, origin, stop }: Run): boolean {
    const isHeld = this.pauses.has(origin.agentCode) && !stop;
    if (isHeld) this.held.add(id);
    return isHeld;
  }

  has(agentCode: string): boolean {
    return this.pauses.has(agentCode);
  }

  isKnownToHold(runId: string): boolean {
    return this.held.has(runId);
  }

  private async read(): Promise<void> {
    const { context, logger } = this.surroundings;
    const pauses = await context.pauses.load(ALL_PAUSES);
    for (const agentCode of pauses.keys()) {
      if (this.pauses.has(agentCode)) continue;
      logger.warn({ agentCode }, `Agent ${agentCode} is paused. Its runs wait for "refold unpause ${agentCode}".`);
    }
    this.pauses = pauses;
    this.held.clear();
    this.changed();
  }
}
