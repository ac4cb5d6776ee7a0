import type { ClientInput } from '../../aggregates/input.ts';
import { asText } from '../../aggregates/json.ts';
import { shortened } from '../../aggregates/text.ts';
import type { Context } from '../context.ts';
import { findTask, type TaskCaller } from './caller.ts';

export const MAX_REFERENCES = 16;

type Referring = { agentCode: string; contextId?: string; referenceTaskIds?: string[] };

/** Tells a model which results are meant. Only those of the same thread, as a copy elsewhere would outlast its erasure. */
export async function referredTo(
  context: Context,
  caller: TaskCaller,
  { agentCode, contextId, referenceTaskIds = [] }: Referring,
): Promise<ClientInput | undefined> {
  if (contextId === undefined) return undefined;
  const found = await Promise.all([...new Set(referenceTaskIds)].map((id) => findTask(context, caller, agentCode, id)));
  const tasks = found
    .flatMap((task) => (task.ok ? [task.value] : []))
    .filter(({ origin, status }) => origin.threadId === contextId && status === 'success');
  const share = Math.floor(context.limits.toolResultSeenBytes / tasks.length);
  const entries = tasks.map(({ id, outcome }) => {
    const result = asText(outcome?.output ?? null);
    return {
      description: `The result of the earlier task ${id}, which the message refers to`,
      value: shortened(result, share),
    };
  });
  return entries.length > 0 ? { context: entries } : undefined;
}
