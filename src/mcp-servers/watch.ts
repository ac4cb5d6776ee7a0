import { sameJson } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import type { Timers } from '../../commands/ports.ts';
import { Link } from '../../gateways/mcp-client/link.ts';
import type { Listing } from '../../gateways/mcp-client/listing.ts';
import type { Target } from '../../gateways/mcp-client/target.ts';
import type { Logger } from '../../projections/ports.ts';

const SOON_MS = 250;
const MAX_RETRY_MS = 30_000;
/** Not every server says when its tools change. */
const REFRESH_MS = 5 * 60_000;

/** Keeps up with the tools of one server. While it is down, what it last listed stands. */
export class Watch {
  readonly link: Link;
  private listing: Listing | undefined;
  private failures = 0;
  private isStale = false;
  private isStopped = false;
  /** Undefined during a look. */
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly target: Target,
    private readonly needs: { timers: Timers; limits: Limits; logger: Logger },
    private readonly changed: (listing: Listing) => void,
  ) {
    const exited = (stderr: string): void =>
      needs.logger.warn(
        { server: target.name, stderr },
        `MCP server ${target.name} exited. It is started when next needed.`,
      );
    this.link = new Link(target, { ...needs, exited, stale: () => this.lookSoon() });
  }

  /** It never rejects, and it sets the time of the next look. */
  async look(): Promise<void> {
    this.cancelTimer = undefined;
    this.isStale = false;
    try {
      const listing = await this.link.list();
      this.failures = 0;
      if (!sameJson(listing, this.listing)) this.changed(listing);
      this.listing = listing;
    } catch (error) {
      if (this.failures++ === 0 && !this.isStopped) {
        const facts = { server: this.target.name, stderr: this.link.stderr };
        this.needs.logger.warn(facts, `${(error as Error).message} It is tried again in the background.`);
      }
    }
    const retryMs = Math.min(SOON_MS * 2 ** (this.failures - 1), MAX_RETRY_MS);
    this.lookAfter(this.failures > 0 ? retryMs : this.isStale ? SOON_MS : REFRESH_MS);
  }

  stop(): Promise<void> {
    this.isStopped = true;
    this.cancelTimer?.();
    return this.link.close();
  }

  private lookSoon(): void {
    if (this.cancelTimer && !this.isStale) this.lookAfter(SOON_MS);
    this.isStale = true;
  }

  private lookAfter(delayMs: number): void {
    this.cancelTimer?.();
    if (!this.isStopped) this.cancelTimer = this.needs.timers.after(delayMs, () => void this.look());
  }
}
