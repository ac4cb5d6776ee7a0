import { Fragment } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { getAll } from '../api/client.ts';
import { useAction, useData } from '../api/hooks.ts';
import type { Agent } from '../api/shapes.ts';
import { Question } from '../inbox/question.tsx';
import { withFields } from '../parts/controls.tsx';
import { Empty, Problem } from '../parts/states.tsx';
import { linkTo } from '../place.ts';
import { EntryView, Feedback } from './entries.tsx';
import { useConversation } from './use-conversation.ts';

type Recorded = { message_id: string; run_id: string; role: string; content: string };

export const messagesPath = (threadId: string): string => `api/threads/${encodeURIComponent(threadId)}/messages`;

/** The id of each run, by the id of its last words. */
function runsByAnswer(recorded: Recorded[]): Map<string, string> {
  const spoken = recorded.filter(({ role, content }) => role === 'assistant' && content);
  const last = new Map(spoken.map(({ run_id, message_id }) => [run_id, message_id]));
  return new Map([...last].map(([runId, messageId]) => [messageId, runId]));
}

function sendOnEnter(event: KeyboardEvent): void {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
}

export function Thread({ agent, threadId, isNew }: { agent: Agent; threadId: string; isNew: boolean }) {
  const conversation = useConversation(agent.agent_code, threadId, isNew);
  const { entries, questions, failure, isStreaming } = conversation;
  const { perform, error } = useAction();
  const runs = runsByAnswer(
    useData<Recorded[]>(isNew ? undefined : messagesPath(threadId), { read: getAll }).data ?? [],
  );
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (questions.length === 0 && !isStreaming) box.current?.focus();
  }, [questions.length, isStreaming]);

  const isBusy = isStreaming || questions.length > 0;
  const send = withFields(({ text }) => {
    if (isBusy || !text?.trim()) return;
    perform(async () => {
      await conversation.say(text);
      box.current?.form?.reset();
      location.replace(linkTo('chat', { agent: agent.agent_code, thread: threadId }));
    });
  });

  return (
    <div class="card thread">
      <div class="scroller">
        <div class="transcript" role="log" aria-label="Conversation" aria-busy={isStreaming}>
          {isNew && entries.length === 0 && (
            <Empty icon="chat" title={`Talk to ${agent.agent_code}`}>
              <p class="text">{agent.description}</p>
            </Empty>
          )}
          {entries.map((entry) => {
            const runId = runs.get(entry.id);
            return (
              <Fragment key={entry.id}>
                <EntryView entry={entry} />
                {runId && <Feedback runId={runId} />}
              </Fragment>
            );
          })}
          {questions.map((asked) => (
            <Question key={asked.interrupt_id} asked={asked} onAnswer={conversation.answer} />
          ))}
          {isStreaming && <div class="loading" />}
          <Problem message={error?.message ?? failure} />
          {failure && !conversation.hasEnded && (
            <button type="button" onClick={conversation.attach}>
              Reconnect
            </button>
          )}
        </div>
      </div>
      <form class="composer" onSubmit={send}>
        <textarea
          ref={box}
          name="text"
          rows={1}
          aria-label="Message"
          placeholder={`Message ${agent.agent_code}`}
          onKeyDown={sendOnEnter}
        />
        {isBusy ? (
          <button key="stop" type="button" onClick={() => perform(conversation.stop)}>
            Stop
          </button>
        ) : (
          <button type="submit" class="primary">
            Send
          </button>
        )}
      </form>
    </div>
  );
}
