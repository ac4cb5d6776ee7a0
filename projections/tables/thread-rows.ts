import { plainText } from '../../aggregates/input.ts';
import type { Json } from '../../aggregates/json.ts';
import type { Owner } from '../../aggregates/principal.ts';
import { messageFacts } from '../../aggregates/thread/erasure.ts';
import type { MessageFacts, Remains, ThreadEvent } from '../../aggregates/thread/events.ts';
import type { Entry } from '../../aggregates/thread/state.ts';
import { messageView } from '../views.ts';
import { referenceTo } from './reference.ts';
import type { MessageRow, ThreadRow } from './schema.ts';

export type Opening = Extract<ThreadEvent, { type: 'ThreadOpened' }>;
export type TurnEvent = Extract<ThreadEvent, { firstSequence: number }>;

/** Its first event and its latest turn say all that a thread's row holds, so no thread is ever folded for it. */
export const threadRow = (opening: Opening, latest?: TurnEvent): ThreadRow => ({
  thread_id: opening.threadId,
  thread_ref: referenceTo('thread', opening.threadId),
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
  thread_ref: referenceTo('thread', remains.threadId),
  agent_code: remains.agentCode,
  user_id: remains.owner.id,
  tenant: remains.owner.tenant ?? null,
  status: 'erased',
  message_count: remains.messageCount,
  created_at: remains.createdAt,
  updated_at: remains.updatedAt,
  erased_at: remains.erasedAt,
});

export const messageFactRow = (threadId: string, owner: Owner, sequence: number, facts: MessageFacts): MessageRow => ({
  thread_id: threadId,
  sequence,
  parent_sequence: facts.parentSequence === 0 ? null : facts.parentSequence,
  message_id: '',
  run_id: facts.runId,
  user_id: owner.id,
  tenant: owner.tenant ?? null,
  role: facts.role,
  tool_call_id: null,
  failed: facts.failed ?? null,
  imported: facts.imported === true,
  created_at: facts.at,
  content: '',
  reasoning: null,
  tool_calls: null,
  parts: null,
});

export function messageRow(threadId: string, owner: Owner, entry: Entry): MessageRow {
  const view = messageView(entry.message);
  return Object.assign(messageFactRow(threadId, owner, entry.sequence, messageFacts(entry)), {
    message_id: view.id,
    tool_call_id: view.toolCallId ?? null,
    content: plainText(view.content),
    reasoning: view.reasoning ?? null,
    tool_calls: view.toolCalls ?? null,
    parts: typeof view.content === 'string' ? null : (view.content as Json),
  });
}
