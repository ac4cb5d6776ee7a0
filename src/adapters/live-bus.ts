import type { LiveBus, LiveChunk } from '../../projections/ports.ts';
import { Listeners } from './listeners.ts';

/** Joins a chunk to the one before it, so that a long reply is kept as a few strings and not as one for each token. */
function joined(last: LiveChunk | undefined, chunk: LiveChunk): LiveChunk | undefined {
  if (last?.kind !== chunk.kind || last.attempt !== chunk.attempt || last.kind === 'call' || chunk.kind === 'call')
    return undefined;
  if (chunk.kind === 'progress') return chunk;
  const sameCall = last.kind !== 'arguments' || chunk.kind !== 'arguments' || last.callId === chunk.callId;
  return sameCall ? { ...chunk, text: last.text + chunk.text } : undefined;
}

/** Live output within one process. A client of another process gets each message whole, once it is recorded. */
export function processLiveBus(): LiveBus {
  const listeners = new Listeners<LiveChunk>();
  const published = new Map<string, Map<string, LiveChunk[]>>();
  return {
    publish(runId, chunk) {
      const steps = published.get(runId) ?? new Map<string, LiveChunk[]>();
      const chunks = steps.get(chunk.path) ?? [];
      published.set(runId, steps.set(chunk.path, chunks));
      const both = joined(chunks.at(-1), chunk);
      if (both) chunks[chunks.length - 1] = both;
      else chunks.push(chunk);
      listeners.announce(runId, chunk);
    },
    clear(runId, path) {
      const steps = published.get(runId);
      if (steps?.delete(path) && steps.size === 0) published.delete(runId);
    },
    subscribe(runId, listener) {
      for (const chunks of published.get(runId)?.values() ?? []) for (const chunk of chunks) listener(chunk);
      return listeners.watch(runId, listener);
    },
  };
}
