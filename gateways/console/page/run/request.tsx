import { useState } from 'preact/hooks';
import { runPath } from '../api/client.ts';
import { useData } from '../api/hooks.ts';
import type { Attempt, ModelRequest } from '../api/shapes.ts';
import { count, textOf } from '../parts/format.ts';
import { Icon } from '../parts/icon.tsx';
import { Problem } from '../parts/states.tsx';
import { Value } from '../parts/value.tsx';

const MESSAGES_AT_FIRST = 30;

const Message = ({ message: { role, name, content, parts } }: { message: ModelRequest['messages'][number] }) => (
  <div class="sent">
    <h4>{[role, name].filter(Boolean).join(' · ')}</h4>
    {content !== undefined && <Value of={textOf(content)} isCode={role === 'tool'} />}
    {parts?.map((part) => (
      <Value key={part} of={part.text ?? `${part.name}(${part.arguments})`} isCode={part.type === 'call'} />
    ))}
  </div>
);

function Verdict({ verified }: Pick<ModelRequest, 'verified'>) {
  if (verified === null)
    return <p class="quiet">Rebuilt from the log. This attempt has no digest to check it against.</p>;
  if (!verified)
    return <Problem message="This was rebuilt from the log, and differs from the request that was sent." />;
  return (
    <p class="verified tone-good">
      <Icon name="check" /> Rebuilt from the log, and matches the recorded digest
    </p>
  );
}

export function Request({ runId, stepKey, attempt }: { runId: string; stepKey: string; attempt: Attempt }) {
  const { data, error } = useData<ModelRequest>(
    runPath(runId, '/request', { step_key: stepKey, attempt: attempt.attempt }),
  );
  const [isWhole, setWhole] = useState(false);
  if (!data) return <p class="quiet">{error?.message}</p>;
  const hidden = isWhole ? 0 : Math.max(data.messages.length - MESSAGES_AT_FIRST, 0);
  return (
    <>
      <Verdict verified={data.verified} />
      {data.system && <Message message={{ role: 'system', content: data.system }} />}
      {hidden > 0 && (
        <button type="button" onClick={() => setWhole(true)}>
          Show {count(hidden)} earlier
        </button>
      )}
      {data.messages.slice(hidden).map((message) => (
        <Message key={message} message={message} />
      ))}
      {data.tools.length > 0 && (
        <details>
          <summary>Tools offered: {data.tools.map(({ name }) => name).join(', ')}</summary>
          <Value of={data.tools} />
        </details>
      )}
    </>
  );
}
