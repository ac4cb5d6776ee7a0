import { ALL_PAUSES, type PauseCommand } from '../aggregates/pauses.ts';
import { newTraceId } from '../aggregates/trace-context.ts';
import type { Context } from './context.ts';

/** Says whether that changed anything. */
export async function changePause({ pauses, ids }: Context, command: Omit<PauseCommand, 'traceId'>): Promise<boolean> {
  const sent = await pauses.send(ALL_PAUSES, { ...command, traceId: newTraceId(ids) });
  return sent.ok && sent.value.events.length > 0;
}
