import { setImmediate } from 'node:timers/promises';
import type { Query } from './query.ts';

const MAX_STREAMS_ASKED = 1000;

const WITH_NEWS = `
  SELECT place::integer FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY AS asked (name, known, place)
  WHERE (SELECT true FROM refold_events WHERE stream = name AND version > known LIMIT 1)`;

export type MayHaveNews = (stream: string, afterVersion: number) => Promise<boolean>;

type Round = { streams: string[]; versions: number[]; places: Promise<Set<number>> };

/** Most reads of a stream find nothing new, so those of one turn of the event loop first ask together which would. */
export function askTogether(query: Query): MayHaveNews {
  let open: Round | undefined;

  async function ask(streams: string[], versions: number[]): Promise<Set<number>> {
    await setImmediate();
    if (open?.streams === streams) open = undefined;
    if (streams.length === 1) return new Set([1]);
    return new Set((await query<{ place: number }>(WITH_NEWS, [streams, versions])).map(({ place }) => place));
  }

  return async (stream, afterVersion) => {
    if (!open || open.streams.length === MAX_STREAMS_ASKED) {
      const [streams, versions]: [string[], number[]] = [[], []];
      open = { streams, versions, places: ask(streams, versions) };
    }
    open.versions.push(afterVersion);
    const place = open.streams.push(stream);
    return (await open.places).has(place);
  };
}
