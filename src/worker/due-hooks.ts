import { HOOKS, type HookName } from '../../aggregates/run/hook-events.ts';
import type { Run } from '../../aggregates/run/state.ts';
import type { DueEntry } from './coordination.ts';

// A run has one entry in the index for each hook that it owes, beside the one for its work.

const STREAM = new RegExp(`^(?:${HOOKS.join('|')})-(.+)$`, 's');

/** Stands where an agent's code does, so that a process without the hook is never shown the entry. */
export const codeOfHook = (hook: HookName): string => `refold:${hook}`;

export const runIdInHookEntry = (stream: string): string | undefined => STREAM.exec(stream)?.[1];

export const hookEntriesNamed = (runId: string, hooks: readonly HookName[] = HOOKS): string[] =>
  hooks.map((hook) => `${hook}-${runId}`);

export function hookEntriesOf({ id, hooks, deliveries }: Run): { due: DueEntry[]; settled: string[] } {
  const entries: ReturnType<typeof hookEntriesOf> = { due: [], settled: [] };
  for (const hook of hooks) {
    const [stream = ''] = hookEntriesNamed(id, [hook]);
    const dueAt = deliveries
      .filter((delivery) => delivery.hook === hook)
      .map((delivery) => delivery.dueAt)
      .min();
    if (dueAt === undefined) entries.settled.push(stream);
    else entries.due.push({ stream, dueAtMs: Date.parse(dueAt), agentCode: codeOfHook(hook), claimedBy: null });
  }
  return entries;
}
