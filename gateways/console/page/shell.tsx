import { useLayoutEffect, useRef } from 'preact/hooks';
import { ICON, session } from './api/client.ts';
import { ChartsPage } from './charts/page.tsx';
import { ChatPage } from './chat/page.tsx';
import { InboxPage, useInbox } from './inbox/page.tsx';
import { Icon } from './parts/icon.tsx';
import { Empty } from './parts/states.tsx';
import { linkTo, usePlace } from './place.ts';
import { ComparePage } from './run/compare.tsx';
import { RunPage } from './run/page.tsx';
import { RunsPage } from './runs/page.tsx';
import { switchTheme } from './theme.ts';

const SECTIONS = [
  ['runs', 'Runs'],
  ['chat', 'Chat'],
  ['inbox', 'Inbox'],
  ['charts', 'Charts'],
] as const;

export function Shell() {
  const { section, query } = usePlace();
  const inbox = useInbox();
  const main = useRef<HTMLElement>(null);
  const { id = '' } = query;
  // As after loading a page, the keyboard goes on from the top of what is new.
  useLayoutEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
    main.current?.scrollTo(0, 0);
  }, [section, id]);

  function page() {
    if (section === 'runs') return <RunsPage query={query} />;
    if (section === 'run' && id) return <RunPage key={id} id={id} />;
    if (section === 'compare' && id) return <ComparePage key={id} id={id} />;
    if (section === 'chat') return <ChatPage query={query} />;
    if (section === 'inbox') return <InboxPage inbox={inbox} />;
    if (section === 'charts') return <ChartsPage query={query} />;
    return <Empty icon="alert" title="There is no such page" />;
  }

  const current = id ? 'runs' : section;
  const waiting = inbox.data?.length ? `${inbox.data.length}${inbox.next_cursor ? '+' : ''}` : undefined;
  return (
    <div class="shell">
      <nav aria-label="Console">
        <span class="brand">
          <img src={ICON} alt="" width="24" height="24" />
          <span>refold</span>
        </span>
        {SECTIONS.map(([name, title]) => (
          <a key={name} href={linkTo(name)} aria-current={name === current ? 'page' : undefined}>
            <Icon name={name} />
            <span class="title">{title}</span> {name === 'inbox' && waiting && <span class="count">{waiting}</span>}
          </a>
        ))}
        <button type="button" class="apart" onClick={switchTheme}>
          <Icon name="theme" />
          <span class="title">Switch theme</span>
        </button>
        {session.token() && (
          <button type="button" onClick={session.end}>
            <Icon name="leave" />
            <span class="title">Sign out</span>
          </button>
        )}
      </nav>
      <main ref={main} tabIndex={-1}>
        {page()}
      </main>
    </div>
  );
}
