import type { Run } from '../../aggregates/run/state.ts';
import { CHAT_AGENT } from '../../projections/model-request.ts';

/** Runs beyond this wait in the index instead of in memory. */
const MAX_RUNS = 10_000;

/** Any other run is batch work. */
export const isConversation = ({ origin }: Run): boolean =>
  origin.threadId !== undefined || origin.agentCode === CHAT_AGENT;

/** Runs that want a slot: the urgent ones, and then the rest, each oldest first. */
export class Backlog {
  private readonly urgent = new Set<string>();
  private readonly rest = new Set<string>();

  hasNoneAhead(isUrgent: boolean): boolean {
    return this.urgent.size === 0 && (isUrgent || this.rest.size === 0);
  }

  add(runId: string, isUrgent: boolean): void {
    if (isUrgent) this.rest.delete(runId);
    const line = isUrgent ? this.urgent : this.rest;
    if (line.size < MAX_RUNS && !this.urgent.has(runId)) line.add(runId);
  }

  first(): string | undefined {
    return (this.urgent.size > 0 ? this.urgent : this.rest).values().next().value;
  }

  delete(runId: string): void {
    this.urgent.delete(runId);
    this.rest.delete(runId);
  }
}
