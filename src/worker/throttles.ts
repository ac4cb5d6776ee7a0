import type { Failure } from '../../aggregates/failure.ts';
import type { StepOutcome } from '../../aggregates/run/commands.ts';
import type { Clock } from '../../commands/ports.ts';
import { type Buckets, processBuckets } from '../../gateways/governance/buckets.ts';
import type { BreakerState } from '../../gateways/outbound/breakers.ts';
import type { Tool } from '../authoring/tool.ts';

const DEFAULT_BREAKER = { failures: 5, openMs: 30_000 };

/** What a tool, or its server, is to blame for. */
const FAULTS = /^(tool_error$|timeout$|MCP_)/;

type Limited = Pick<Tool, 'rateLimit' | 'breaker'>;
/** Closed below the tool's number of failures. From there on it is open, and half open once its time has come. */
type Breaker = { failures: number; opensAt: number; openUntilMs: number };

const tryAgain = (waitMs: number): string => `Try again in ${Math.ceil(waitMs / 1000)} s.`;

function breakerOf({ breaker }: Limited): typeof DEFAULT_BREAKER | undefined {
  if (!breaker) return undefined;
  const { failures = DEFAULT_BREAKER.failures, openMs = DEFAULT_BREAKER.openMs } = breaker === true ? {} : breaker;
  return { failures, openMs };
}

/** Each tool's token bucket and breaker, by the tool's name. They count calls whoever makes them, and a breaker is the process's own. */
export class Throttles {
  private readonly breakers = new Map<string, Breaker>();

  constructor(
    private readonly clock: Pick<Clock, 'monotonicMs'>,
    private readonly buckets: Buckets = processBuckets(clock),
  ) {}

  /** Counts a call, or says why it may not be made now. */
  async admit(name: string, tool: Limited): Promise<Failure | undefined> {
    const nowMs = this.clock.monotonicMs();
    const policy = breakerOf(tool);
    const breaker = this.breakers.get(name);
    if (!policy || !breaker || breaker.failures < policy.failures) return this.takeToken(name, tool);
    if (nowMs < breaker.openUntilMs) {
      const why = `${name} has failed ${breaker.failures} times in a row, and is being left alone.`;
      return { code: 'circuit_open', message: `${why} ${tryAgain(breaker.openUntilMs - nowMs)}` };
    }
    // The trial holds the others off for a time, and not until it reports: a later guard may keep it from running.
    breaker.openUntilMs = nowMs + policy.openMs;
    const refusal = await this.takeToken(name, tool);
    if (refusal) breaker.openUntilMs = nowMs;
    return refusal;
  }

  report(name: string, tool: Limited, { status, error }: StepOutcome): void {
    const policy = breakerOf(tool);
    if (!policy) return;
    if (status === 'success') this.breakers.delete(name);
    if (!error || !FAULTS.test(error.code)) return;
    const failures = (this.breakers.get(name)?.failures ?? 0) + 1;
    this.breakers.set(name, {
      failures,
      opensAt: policy.failures,
      openUntilMs: this.clock.monotonicMs() + policy.openMs,
    });
  }

  /** Of the tools whose last call failed, by name. */
  breakerStates(): [string, BreakerState][] {
    return [...this.breakers].map(([name, { failures, opensAt, openUntilMs }]) => {
      if (failures < opensAt) return [name, 'closed'];
      return [name, this.clock.monotonicMs() < openUntilMs ? 'open' : 'half_open'];
    });
  }

  private async takeToken(name: string, { rateLimit }: Limited): Promise<Failure | undefined> {
    if (!rateLimit) return undefined;
    const { calls, perMs, burst = calls } = rateLimit;
    const waitMs = await this.buckets.take(`tool ${name}`, { perMs: calls / perMs, burst });
    const why = `${name} is over its rate limit of ${calls} in ${perMs / 1000} s.`;
    return waitMs > 0 ? { code: 'rate_limited', message: `${why} ${tryAgain(waitMs)}` } : undefined;
  }
}
