import type { Names } from './layout.ts';
import { jsonEvent, NO_STREAM, type RecordedEvent } from './messages.ts';
import type { Server } from './server.ts';

/** Leaves room for other calls: a server takes 100 at a time on one connection. */
const READS_AT_ONCE = 32;

type Metadata = { revision: number; settings: { $tb?: number } };

/** Hides the events of its stream that come before this one. The server's next scavenge removes them. */
export async function truncateBefore(server: Server, names: Names, { stream, revision }: RecordedEvent): Promise<void> {
  for (;;) {
    const metadata = await metadataOf(server, stream);
    if (revision <= (metadata.settings.$tb ?? 0)) return;
    // The notice goes first, so that a crash cannot leave a truncation that readers of the log do not look for.
    if (stream.startsWith(names.log)) await server.append(names.erasures, 'any', [jsonEvent('refold.Erasure', {})]);
    const event = jsonEvent('$metadata', { ...metadata.settings, $tb: revision });
    if (await server.append(`$$${stream}`, metadata.revision, [event])) return;
  }
}

/** `$all` shows truncated events until a scavenge. Only events that are older than the last erasure need checking. */
export async function withoutTruncated(
  server: Server,
  names: Names,
  events: RecordedEvent[],
): Promise<RecordedEvent[]> {
  if (events.length === 0) return events;
  const lastErasure = (await server.last(names.erasures))?.position ?? '';
  const suspects = new Set(events.filter(({ position }) => position < lastErasure).map(({ stream }) => stream));
  const firstKept = new Map<string, number | undefined>();
  const unchecked = suspects.values();
  await Promise.all(
    Array.from({ length: READS_AT_ONCE }, async () => {
      for (const stream of unchecked) firstKept.set(stream, (await metadataOf(server, stream)).settings.$tb);
    }),
  );
  return events.filter(({ stream, revision }) => revision >= (firstKept.get(stream) ?? 0));
}

async function metadataOf(server: Server, stream: string): Promise<Metadata> {
  const event = await server.last(`$$${stream}`);
  return { revision: event?.revision ?? NO_STREAM, settings: event ? JSON.parse(event.data.toString()) : {} };
}
