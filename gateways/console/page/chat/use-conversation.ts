import { useEffect, useRef, useState } from 'preact/hooks';
import { changed, get, post, request, runPath, searchOf } from '../api/client.ts';
import { hasEnded, type Run } from '../api/shapes.ts';
import type { Answer } from '../inbox/question.tsx';
import { type AguiEvent, type Entry, type Transcript, transcriptAfter } from './transcript.ts';

const BROKEN = 'The connection broke. The run itself goes on.';

/** `crypto.randomUUID` is missing from a page that is served over plain HTTP. */
export const newId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, '0')).join('');

async function readEvents({ body }: Response, onEvent: (event: AguiEvent) => void): Promise<void> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (let read = await reader?.read(); read?.value !== undefined; read = await reader?.read()) {
    const lines = (unfinished + read.value).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('data:')) onEvent(JSON.parse(line.slice('data:'.length)));
  }
}

/** `say` and `answer` settle once the server has taken or refused the request. */
export type Conversation = Transcript & {
  isStreaming: boolean;
  say(text: string): Promise<void>;
  answer(answer: Answer): Promise<void>;
  attach(): void;
  stop(): Promise<void>;
};

export function useConversation(agentCode: string, threadId: string, isNew: boolean): Conversation {
  const [transcript, setTranscript] = useState<Transcript>({ entries: [], questions: [] });
  const [isStreaming, setStreaming] = useState(false);
  const connection = useRef<AbortController | undefined>(undefined);

  /** A dropped stream never stops its run. */
  async function open(said: Entry[], resume?: Answer[]): Promise<void> {
    connection.current?.abort();
    connection.current = new AbortController();
    const { signal } = connection.current;
    const path = `api/agents/${encodeURIComponent(agentCode)}/agui`;
    const messages = said.map(({ id, role, text }) => ({ id, role, content: text }));
    const response = await request(path, { threadId, runId: newId(), messages, resume }, signal);
    setTranscript(({ entries }) => ({ entries: [...entries, ...said], questions: [] }));
    setStreaming(true);
    void readEvents(response, (event) => setTranscript((before) => transcriptAfter(before, event)))
      .catch(() => {})
      .then(() => {
        if (signal.aborted) return;
        setTranscript((before) => (before.hasEnded ? before : { ...before, failure: BROKEN }));
        setStreaming(false);
        changed.raise();
      });
  }

  const attach = (): void =>
    void open([]).catch(({ message }: Error) =>
      setTranscript((before) => ({ ...before, failure: message, hasEnded: false })),
    );

  useEffect(() => {
    if (!isNew) attach();
    return () => connection.current?.abort();
  }, []);

  return {
    ...transcript,
    isStreaming,
    attach,
    say: (text) => open([{ id: newId(), role: 'user', text }]),
    answer: (answer) => open([], [answer]),
    // After a reload, only the server knows which run has the turn.
    async stop() {
      const { data: runs } = await get<Run[]>(`api/runs${searchOf({ thread_id: threadId, limit: 20 })}`);
      const turn = runs.findLast((run) => !hasEnded(run) && run.parent_run_id === null);
      if (turn) await post(runPath(turn.run_id, '/cancel'));
      if (!isStreaming) attach();
    },
  };
}
