import type { Clock } from '../../commands/ports.ts';
import type { Coordination, Heartbeat } from './coordination.ts';

type Sighting = { count: number | null; sinceMs: number; leaseMs: number };

/** A heartbeat that has stood still for this many leases is removed. */
const LEASES_BEFORE_FORGETTING = 100;

/**
 * One worker's heartbeat, and its view of the others'. Every judgement uses this process's monotonic clock alone: a
 * lease runs from before its beat was sent, and another's silence from after its beat was read, so the two never overlap.
 */
export class Lease {
  /** Rises each time the lease is held anew. In between, another worker may have taken this one's runs. */
  term = 0;
  private validUntilMs = Number.NEGATIVE_INFINITY;
  private heldSinceMs = 0;
  private lastLookMs = 0;
  private heartbeats: readonly Heartbeat[] = [];
  private readonly sightings = new Map<string, Sighting>();

  constructor(
    readonly workerId: string,
    readonly leaseMs: number,
    private readonly coordination: Coordination,
    private readonly clock: Clock,
  ) {}

  holds(): boolean {
    return this.clock.monotonicMs() < this.validUntilMs;
  }

  async beat(offer: string | null = null): Promise<void> {
    const sentMs = this.clock.monotonicMs();
    const heartbeats = await this.coordination.beat(this.workerId, this.leaseMs, offer);
    const nowMs = this.clock.monotonicMs();
    if (nowMs >= this.validUntilMs) {
      this.term += 1;
      this.heldSinceMs = nowMs;
    }
    this.validUntilMs = sentMs + this.leaseMs;
    this.lastLookMs = sentMs;
    this.heartbeats = heartbeats;
    for (const { workerId, count, leaseMs } of heartbeats) {
      if (this.sightings.get(workerId)?.count !== count)
        this.sightings.set(workerId, { count, leaseMs, sinceMs: nowMs });
    }
    for (const [workerId, { sinceMs, leaseMs }] of this.sightings) {
      if (sentMs - Math.max(sinceMs, this.heldSinceMs) < leaseMs * LEASES_BEFORE_FORGETTING) continue;
      this.sightings.delete(workerId);
      await this.coordination.forget(workerId);
    }
  }

  /** Only a worker whose own heartbeat has held for a full lease may judge, so a store outage kills nobody. */
  hasDied(workerId: string): boolean {
    const sighting = this.sightings.get(workerId) ?? {
      count: null,
      sinceMs: this.clock.monotonicMs(),
      leaseMs: this.leaseMs,
    };
    this.sightings.set(workerId, sighting);
    const watchedSinceMs = Math.max(sighting.sinceMs, this.heldSinceMs);
    return this.holds() && this.lastLookMs - watchedSinceMs >= Math.max(sighting.leaseMs, this.leaseMs);
  }

  /** The other workers, as of the last beat, but for those that have died. */
  others(): Heartbeat[] {
    return this.heartbeats.filter(({ workerId }) => workerId !== this.workerId && !this.hasDied(workerId));
  }

  async leave(): Promise<void> {
    this.validUntilMs = Number.NEGATIVE_INFINITY;
    await this.coordination.forget(this.workerId);
  }
}
