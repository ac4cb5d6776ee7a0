import { extentOf, type Output, type Piece, type ProcessLiveBus } from '../live-bus.ts';
import { headOf, restOf } from './pieces.ts';

/** The pieces of one message, by run. */
export type Parcel = [runId: string, pieces: Piece[]][];

type Interest = { untilMs: number; sent: WeakMap<Output, number> };

const MAX_PARCEL_CHARACTERS = 256 * 1024;
const PIECE_OVERHEAD_CHARACTERS = 100;
const MAX_RUNS = 100_000;

/** The runs that another node wants, and how far it has been sent each. It queues nothing: it reads the open steps. */
export class Audience {
  private readonly interests = new Map<string, Interest>();
  private readonly behind = new Set<string>();

  constructor(private readonly local: ProcessLiveBus) {}

  get isEmpty(): boolean {
    return this.interests.size === 0;
  }

  get isBehind(): boolean {
    return this.behind.size > 0;
  }

  want(runId: string, untilMs: number, fromStart: boolean): void {
    const known = this.interests.get(runId);
    if (!known && this.interests.size >= MAX_RUNS) return;
    this.interests.set(runId, { untilMs, sent: known && !fromStart ? known.sent : new WeakMap() });
    if (this.local.outputsOf(runId)) this.behind.add(runId);
  }

  /** Says whether the run is wanted. */
  noteOutput(runId: string): boolean {
    if (!this.interests.has(runId)) return false;
    this.behind.add(runId);
    return true;
  }

  forgetLapsed(nowMs: number): void {
    for (const [runId, { untilMs }] of this.interests) if (untilMs < nowMs) this.interests.delete(runId);
  }

  nextParcel(): Parcel {
    const parcel: Parcel = [];
    let room = MAX_PARCEL_CHARACTERS;
    for (const runId of this.behind) {
      this.behind.delete(runId);
      const sent = this.interests.get(runId)?.sent;
      if (!sent) continue;
      const pieces: Piece[] = [];
      for (const output of this.local.outputsOf(runId)?.values() ?? []) {
        for (const whole of output.pieces) {
          const rest = room > 0 ? restOf(whole, sent.get(output) ?? 0) : undefined;
          if (!rest) continue;
          const piece = headOf(rest, room);
          pieces.push(piece);
          sent.set(output, piece.at + extentOf(piece));
          room -= PIECE_OVERHEAD_CHARACTERS + ('text' in piece ? piece.text.length : 0);
        }
      }
      if (pieces.length > 0) parcel.push([runId, pieces]);
      if (room > 0) continue;
      // It goes to the back, so that one long reply does not hold up the rest.
      this.behind.add(runId);
      break;
    }
    return parcel;
  }
}
