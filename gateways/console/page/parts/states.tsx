import type { ComponentChildren } from 'preact';
import type { Loaded } from '../api/hooks.ts';
import { Icon, type IconName } from './icon.tsx';

type EmptyProps = { icon: IconName; title: string; children?: ComponentChildren };

export const Empty = ({ icon, title, children }: EmptyProps) => (
  <div class="empty">
    <span class={`badge ${icon === 'alert' ? 'tone-bad' : 'tone-accent'}`}>
      <Icon name={icon} />
    </span>
    <h2>{title}</h2>
    {children}
  </div>
);

export const Problem = ({ message }: { message?: string | null }) =>
  message ? (
    <p class="notice tone-bad" role="alert">
      <Icon name="alert" />
      <span class="text">{message}</span>
    </p>
  ) : null;

/** Draws the data once it is there. An error comes in its place, or above it if there is older data to show. */
export function Shown<Data>({ of, children }: { of: Loaded<Data>; children(data: Data): ComponentChildren }) {
  const { data, error, stale, retry } = of;
  if (data !== undefined) {
    return (
      <>
        <Problem message={error?.message} />
        {stale && <p class="notice tone-waits">The tables are behind the log, so the latest changes may be missing.</p>}
        {children(data)}
      </>
    );
  }
  if (!error) return <div class="loading" role="status" aria-label="Loading" />;
  return (
    <div role="alert">
      <Empty icon="alert" title="This cannot be shown">
        <p class="text">{error.message}</p>
        <button type="button" onClick={retry}>
          Try again
        </button>
      </Empty>
    </div>
  );
}
