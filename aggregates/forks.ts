import { ok, type Result } from './refusal.ts';

// One stream for each run that has forks, so that its erasure finds them while the run itself is left untouched.

export type ForkListed = { type: 'ForkListed'; at: string; runId: string };
export type ListFork = { runId: string; traceId: string };
export type Forks = readonly string[];

export const initial: Forks = [];

export const evolve = (forks: Forks, { runId }: ForkListed): Forks => [...forks, runId];

export const decide = (forks: Forks, { runId }: ListFork, at: string): Result<ForkListed[]> =>
  ok(forks.includes(runId) ? [] : [{ type: 'ForkListed', at, runId }]);
