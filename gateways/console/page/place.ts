import { useEffect, useState } from 'preact/hooks';
import { type Query, searchOf } from './api/client.ts';

/** Where the user is. It is kept in the fragment, so the server has one page, under whatever prefix. */
export type Place = { section: string; query: Record<string, string | undefined> };

export const linkTo = (section: string, query: Query = {}): string => `#/${section}${searchOf(query)}`;

export const linkToRun = (id: string): string => linkTo('run', { id });

function currentPlace(): Place {
  const [, section, search] = /^#\/([^?]*)\??(.*)/.exec(location.hash) ?? [];
  return { section: section || 'runs', query: Object.fromEntries(new URLSearchParams(search)) };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const update = (): void => setPlace(currentPlace());
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return place;
}
