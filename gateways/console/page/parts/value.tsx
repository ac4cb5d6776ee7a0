import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { asJson, count } from './format.ts';

/** A browser takes seconds to lay out megabytes. */
const CHARACTERS_AT_FIRST = 5000;

/** Text as it is, and anything else as JSON. */
export function Value({ of, isCode = typeof of !== 'string' }: { of: unknown; isCode?: boolean }) {
  const [isWhole, setWhole] = useState(false);
  const text = typeof of === 'string' ? of : asJson(of);
  const isCut = !isWhole && text.length > CHARACTERS_AT_FIRST;
  return (
    <div class={isCode ? 'value text code' : 'value text'}>
      {isCut ? text.slice(0, CHARACTERS_AT_FIRST) : text}
      {isCut && (
        <button type="button" class="link" onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </button>
      )}
    </div>
  );
}

export const Section = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <section class="section" aria-label={title}>
    <h3>{title}</h3>
    {children}
  </section>
);

export const Facts = ({ of }: { of: Record<string, ComponentChildren> }) => (
  <dl class="facts">
    {Object.entries(of).map(
      ([name, fact]) =>
        fact && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{fact}</dd>
          </div>
        ),
    )}
  </dl>
);
