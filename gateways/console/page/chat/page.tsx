import { useMemo } from 'preact/hooks';
import { searchOf } from '../api/client.ts';
import { useAgents, useData } from '../api/hooks.ts';
import type { Agent } from '../api/shapes.ts';
import { Heading, Select } from '../parts/controls.tsx';
import { ago } from '../parts/format.ts';
import { Icon } from '../parts/icon.tsx';
import { Empty, Shown } from '../parts/states.tsx';
import { linkTo, type Place } from '../place.ts';
import { messagesPath, Thread } from './thread.tsx';
import { newId } from './use-conversation.ts';

const RECENT_THREADS = 10;
const TITLE_CHARACTERS = 80;

type Listed = { thread_id: string; agent_code: string; user_id: string; updated_at: string };

function ThreadLink({ thread: { thread_id, agent_code, updated_at }, isOpen }: { thread: Listed; isOpen: boolean }) {
  const first = useData<{ content: string }[]>(`${messagesPath(thread_id)}?limit=1`).data?.[0];
  return (
    <a href={linkTo('chat', { agent: agent_code, thread: thread_id })} aria-current={isOpen ? 'page' : undefined}>
      <span>{first?.content.slice(0, TITLE_CHARACTERS) || '…'}</span> <small>{ago(updated_at)}</small>
    </a>
  );
}

/** An admin is listed everyone's threads, and can talk only in their own. Behind a host's login, nobody says whose those are. */
function Recent({ agentCode, openId }: { agentCode: string; openId?: string }) {
  const { data: me, error } = useData<{ user_id: string }>('api/protected');
  const threads = useData<Listed[]>(`api/threads${searchOf({ agent_code: agentCode })}`).data ?? [];
  const own = threads.filter(({ user_id }) => error || user_id === me?.user_id).slice(0, RECENT_THREADS);
  return (
    <nav class="recent" aria-label="Conversations">
      <a class="button" href={linkTo('chat', { agent: agentCode })}>
        <Icon name="plus" /> New conversation
      </a>
      {own.map((thread) => (
        <ThreadLink key={thread.thread_id} thread={thread} isOpen={thread.thread_id === openId} />
      ))}
    </nav>
  );
}

function Chat({ agent, thread }: { agent: Agent; thread?: string }) {
  // A new conversation keeps its id once it has begun, and so goes on without being drawn again.
  const threadId = useMemo(() => thread ?? newId(), [thread]);
  return (
    <div class="chat">
      <Recent agentCode={agent.agent_code} openId={thread} />
      <Thread key={threadId} agent={agent} threadId={threadId} isNew={thread === undefined} />
    </div>
  );
}

export function ChatPage({ query }: Pick<Place, 'query'>) {
  const agents = useAgents();
  const agent = agents.data?.find(({ agent_code }) => !query.agent || agent_code === query.agent);
  const options = Object.fromEntries(agents.data?.map(({ agent_code }) => [agent_code, agent_code]) ?? []);
  return (
    <>
      <Heading title="Chat">
        <span class="apart" />
        {query.thread && (
          <a class="button" href={linkTo('runs', { thread_id: query.thread })}>
            Its runs <Icon name="next" />
          </a>
        )}
        <Select
          label="Agent"
          value={agent?.agent_code}
          options={options}
          onChange={(code) => location.assign(linkTo('chat', { agent: code }))}
        />
      </Heading>
      <Shown of={agents}>
        {() =>
          agent ? (
            <Chat key={agent.agent_code} agent={agent} thread={query.thread} />
          ) : (
            <Empty icon="chat" title="No agent to talk to">
              <p>The app has none here that you may start.</p>
            </Empty>
          )
        }
      </Shown>
    </>
  );
}
