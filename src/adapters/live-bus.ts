import type { LiveBus, LiveChunk } from '../../projections/ports.ts';
import { Listeners } from './listeners.ts';

/** `at` is how much of its attempt's output came before the chunk, as `extentOf` measures. */
export type Piece = LiveChunk & { at: number };

/** What an open attempt has published. */
export type Output = { attempt: number; pieces: Piece[]; extent: number };

export type ProcessLiveBus = LiveBus & {
  /** By path. It is undefined unless this process is performing a step of the run. */
  outputsOf(runId: string): ReadonlyMap<string, Output> | undefined;
};

/** Whether the chunk's text continues the text before it. Any other chunk stands alone. */
export const continues = <Chunk extends LiveChunk>(
  chunk: Chunk,
): chunk is Extract<Chunk, { kind: 'text' | 'reasoning' | 'arguments' }> =>
  chunk.kind !== 'call' && chunk.kind !== 'progress';

export const extentOf = (chunk: LiveChunk): number => (continues(chunk) ? chunk.text.length : 1);

/** Joins a piece to the one before it, so that a long reply is kept as a few strings and not as one for each token. */
function joined(last: Piece | undefined, piece: Piece): Piece | undefined {
  if (last?.kind !== piece.kind || last.kind === 'call' || piece.kind === 'call') return undefined;
  if (piece.kind === 'progress') return piece;
  const sameCall = last.kind !== 'arguments' || piece.kind !== 'arguments' || last.callId === piece.callId;
  return sameCall ? { ...last, text: last.text + piece.text } : undefined;
}

/** Live output within one process. */
export function processLiveBus(): ProcessLiveBus {
  const listeners = new Listeners<LiveChunk>();
  const runs = new Map<string, Map<string, Output>>();
  return {
    outputsOf: (runId) => runs.get(runId),
    open(runId, path, attempt) {
      const output: Output = { attempt, pieces: [], extent: 0 };
      const steps = runs.get(runId) ?? new Map<string, Output>();
      runs.set(runId, steps.set(path, output));
      return () => {
        // The next attempt may have begun already.
        if (steps.get(path) === output && steps.delete(path) && steps.size === 0) runs.delete(runId);
      };
    },
    publish(runId, chunk) {
      const output = runs.get(runId)?.get(chunk.path);
      if (output?.attempt !== chunk.attempt) return;
      const { pieces } = output;
      const piece = { ...chunk, at: output.extent };
      const both = joined(pieces.at(-1), piece);
      if (both) pieces[pieces.length - 1] = both;
      else pieces.push(piece);
      output.extent += extentOf(chunk);
      listeners.announce(runId, chunk);
    },
    subscribe(runId, listener) {
      for (const { pieces } of runs.get(runId)?.values() ?? []) for (const piece of pieces) listener(piece);
      return listeners.watch(runId, listener);
    },
  };
}
