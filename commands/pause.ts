import { ALL_PAUSES, type PauseCommand } from '../aggregates/pauses.ts';
import type { Context } from './context.ts';
import { TRACE_ID_LENGTH } from './start-run.ts';

/** Says whether that changed anything. */
export async function changePause({ pauses, ids }: Context, command: Omit<PauseCommand, 'traceId'>): Promise<boolean> {
  const sent = await pauses.send(ALL_PAUSES, { ...command, traceId: ids.hex(TRACE_ID_LENGTH) });
  return sent.ok && sent.value.events.length > 0;
}
