import { plainText } from '../../aggregates/input.ts';
import type { Json } from '../../aggregates/json.ts';
import type { Owner } from '../../aggregates/principal.ts';
import type { Remains, ThreadEvent } from '../../aggregates/thread/events.ts';
import type { Entry } from '../../aggregates/thread/state.ts';
import { messageView } from '../views.ts';
import type { MessageRow, ThreadRow } from './schema.ts';

export type Opening = Extract<ThreadEvent, { type: 'ThreadOpened' }>;
export type TurnEvent = Extract<ThreadEvent, { firstSequence: number }>;

/** Its first event and its latest turn say all that a thread's row holds, so no thread is ever folded for it. */
export const threadRow = (opening: Opening, latest?: TurnEvent): ThreadRow => ({
  thread_id: opening.threadId,
  agent_code: opening.agentCode,
  user_id: opening.owner.id,
  tenant: opening.owner.tenant ?? null,
  status: 'active',
  message_count: latest ? latest.firstSequence + latest.content.messages.length - 1 : 0,
  created_at: opening.at,
  updated_at: (latest ?? opening).at,
  erased_at: null,
});

export const erasedThreadRow = (remains: Remains): ThreadRow => ({
  thread_id: remains.threadId,
  agent_code: remains.agentCode,
  user_id: remains.owner.id,
  tenant: remains.owner.tenant ?? null,
  status: 'erased',
  message_count: remains.messageCount,
  created_at: remains.createdAt,
  updated_at: remains.updatedAt,
  erased_at: remains.erasedAt,
});

export function messageRow(threadId: string, owner: Owner, entry: Entry): MessageRow {
  const view = messageView(entry.message);
  return {
    thread_id: threadId,
    sequence: entry.sequence,
    parent_sequence: entry.parentSequence === 0 ? null : entry.parentSequence,
    message_id: view.id,
    run_id: entry.runId,
    user_id: owner.id,
    tenant: owner.tenant ?? null,
    role: view.role,
    tool_call_id: view.toolCallId ?? null,
    failed: view.failed ?? null,
    imported: entry.message.role === 'assistant' && entry.message.imported === true,
    created_at: entry.at,
    content: plainText(view.content),
    reasoning: view.reasoning ?? null,
    tool_calls: view.toolCalls ?? null,
    parts: typeof view.content === 'string' ? null : (view.content as Json),
  };
}
