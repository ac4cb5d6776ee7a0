import type { LiveChunk } from '../../../projections/ports.ts';
import { extentOf, type Piece } from '../live-bus.ts';
import { restOf } from './pieces.ts';

/** One subscriber to another node's output. It passes on only what continues what it has passed on. */
export class Follower {
  private heard: Map<string, number> | undefined;

  constructor(private readonly listener: (chunk: LiveChunk) => void) {}

  /** Gives false if something before the piece is missing. */
  take(piece: Piece): boolean {
    this.heard ??= new Map();
    const attempt = `${piece.path}#${piece.attempt}`;
    const heard = this.heard.get(attempt) ?? 0;
    // Each report of progress replaces the one before, which is then not missed.
    if (piece.at > heard && piece.kind !== 'progress') return false;
    const rest = restOf(piece, heard);
    if (rest) {
      this.heard.set(attempt, rest.at + extentOf(rest));
      this.listener(rest);
    }
    return true;
  }
}
