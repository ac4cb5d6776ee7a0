import { useState } from 'preact/hooks';
import { post, runPath } from '../api/client.ts';
import { useAction } from '../api/hooks.ts';
import { Icon } from '../parts/icon.tsx';
import { Problem } from '../parts/states.tsx';
import { Value } from '../parts/value.tsx';
import { linkToRun } from '../place.ts';
import type { Entry } from './transcript.ts';

const RATINGS = [
  ['up', 'Good answer'],
  ['down', 'Bad answer'],
] as const;

export function Feedback({ runId }: { runId: string }) {
  const [given, setGiven] = useState<string>();
  const { perform, error } = useAction();
  const rate = (rating: string): void =>
    perform(() => post(runPath(runId, '/feedback'), { rating }).then(() => setGiven(rating)));
  return (
    <div class="feedback">
      {RATINGS.map(([rating, label]) => (
        <button
          key={rating}
          type="button"
          aria-label={label}
          title={label}
          aria-pressed={rating === given}
          onClick={() => rate(rating)}
        >
          <Icon name={rating} />
        </button>
      ))}
      <a href={linkToRun(runId)}>Open the run</a>
      <Problem message={error?.message} />
    </div>
  );
}

export function EntryView({ entry: { role, text, tool, result } }: { entry: Entry }) {
  if (role === 'user' || role === 'assistant') return <div class={`said ${role} text`}>{text}</div>;
  return (
    <details class="aside">
      <summary>
        <Icon name="next" />
        {role === 'call' ? <span class="code">{tool}</span> : 'Reasoning'}
      </summary>
      <Value of={text} isCode={role === 'call'} />
      {result !== undefined && <Value of={result} isCode />}
    </details>
  );
}
