import { formatSSEEvent } from '@a2a-js/sdk';
import type { WireUpdate } from './wire.ts';

// In 0.3 the last event of a stream says so, which the SDK forgets for a task that asks.

/** For JSON-RPC, whose frames refold writes. */
export function markFinal<Reply extends { result?: unknown }>(reply: Reply): Reply {
  const event = reply.result as { kind?: string; status?: { state: unknown } };
  const asks = event.kind === 'status-update' && event.status?.state === 'input-required';
  return asks ? { ...reply, result: { ...event, final: true } } : reply;
}

/** For HTTP+JSON, in place of the SDK's frame. A question has only text parts, which are the same in both versions. */
export function finalFrameOf(update: WireUpdate): string | undefined {
  if (!('statusUpdate' in update) || update.statusUpdate.status.state !== 'TASK_STATE_INPUT_REQUIRED') return undefined;
  const { status, ...ids } = update.statusUpdate;
  const message = status.message && { ...status.message, parts: undefined, content: status.message.parts };
  return formatSSEEvent({ statusUpdate: { ...ids, status: { ...status, message }, final: true } });
}
