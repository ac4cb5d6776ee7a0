import { digest } from '../../aggregates/digest.ts';
import type { Owner } from '../../aggregates/principal.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { CHAT_AGENT } from '../../projections/model-request.ts';

/** Runs beyond this wait in the index instead of in memory. */
const MAX_RUNS = 10_000;
/** A lane may have so many even then, so that whoever filled the backlog keeps nobody out of it. */
const RUNS_ALWAYS_HELD = 4;
/** A run that so many scans have not found is gone, though nothing said so. */
const SCANS_BEFORE_FORGETTING = 5;
/** After so many urgent runs in a row, batch work has a turn, so that nobody's conversations can starve it. */
const URGENT_TURNS = 4;

const [URGENT, BATCH] = ['u', 'b'];

/** Any other run is batch work. */
export const isConversation = ({ origin }: Run): boolean =>
  origin.threadId !== undefined || origin.agentCode === CHAT_AGENT;

const laneFor = ({ id, tenant }: Owner, isUrgent: boolean): string =>
  (isUrgent ? URGENT : BATCH) + digest([id, tenant]);

/** Each user has one lane for conversations, and one for batch work. */
export const laneOf = (run: Run): string => laneFor(run.principal, isConversation(run));

/** For the runs that tools of this process are waiting for. */
export const AWAITED_LANE = URGENT;

/** Runs that want a slot. Urgent lanes get most turns, lanes take turns, and within a lane the oldest is first. */
export class Backlog {
  private readonly urgent = new Map<string, Set<string>>();
  private readonly batch = new Map<string, Set<string>>();
  private readonly places = new Map<string, { lane: string; scan: number }>();
  /** The scan at which each was last heard to be taken. */
  private readonly taken = new Map<string, number>();
  private scans = 0;
  private urgentTurns = 0;
  private leftOut = { before: 0, now: 0 };

  /** With those that there was no room for at the last scan. */
  get depth(): number {
    return this.places.size + this.leftOut.before;
  }

  depthOf(owner: Owner): number {
    if (this.places.size === 0) return 0;
    return (this.urgent.get(laneFor(owner, true))?.size ?? 0) + (this.batch.get(laneFor(owner, false))?.size ?? 0);
  }

  hasNoneAhead(isUrgent: boolean): boolean {
    return this.urgent.size === 0 && (isUrgent || this.batch.size === 0);
  }

  add(runId: string, lane: string): void {
    const place = this.places.get(runId);
    if (place && (lane !== AWAITED_LANE || place.lane === lane)) {
      place.scan = this.scans;
      return;
    }
    this.delete(runId);
    const lanes = this.lanesLike(lane);
    const line = lanes.get(lane) ?? new Set();
    if (this.places.size >= (line.size < RUNS_ALWAYS_HELD || lane === AWAITED_LANE ? 2 * MAX_RUNS : MAX_RUNS)) {
      this.leftOut.now += 1;
      return;
    }
    lanes.set(lane, line.add(runId));
    this.places.set(runId, { lane, scan: this.scans });
  }

  first(): string | undefined {
    const isBatchNext = this.urgent.size === 0 || this.urgentTurns >= URGENT_TURNS;
    const [line] = (isBatchNext ? this.batch : this.urgent).values();
    return line?.values().next().value;
  }

  /** The run has had its lane's turn, here or on another worker, so the lane goes to the back. */
  delete(runId: string): void {
    const lane = this.places.get(runId)?.lane;
    if (lane === undefined) return;
    const lanes = this.lanesLike(lane);
    const line = lanes.get(lane);
    this.places.delete(runId);
    lanes.delete(lane);
    if (line?.delete(runId) && line.size > 0) lanes.set(lane, line);
    this.urgentTurns = lanes === this.urgent && this.batch.size > 0 ? this.urgentTurns + 1 : 0;
  }

  /** The index trails the log, and would bring the run back to be counted as waiting. */
  noteTaken(runId: string): void {
    if (this.taken.size < MAX_RUNS) this.taken.set(runId, this.scans);
  }

  wasJustTaken(runId: string): boolean {
    return this.taken.has(runId) && !this.places.has(runId);
  }

  endScan(): void {
    this.scans += 1;
    this.leftOut = { before: this.leftOut.now, now: 0 };
    for (const [runId, { scan }] of this.places) if (this.scans - scan > SCANS_BEFORE_FORGETTING) this.delete(runId);
    for (const [runId, scan] of this.taken) if (this.scans - scan > SCANS_BEFORE_FORGETTING) this.taken.delete(runId);
  }

  private lanesLike(lane: string): Map<string, Set<string>> {
    return lane.startsWith(URGENT) ? this.urgent : this.batch;
  }
}
