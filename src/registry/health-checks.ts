import { setMaxListeners } from 'node:events';
import { WITH_ENDPOINTS } from '../../aggregates/agent/listing.ts';
import type { Agent, Endpoint } from '../../aggregates/agent/state.ts';
import { APP_PRINCIPAL } from '../../aggregates/principal.ts';
import { newTraceId } from '../../aggregates/trace-context.ts';
import { storedAgent } from '../../commands/agents/find.ts';
import { faultOf, recordHealth } from '../../commands/agents/health.ts';
import type { Outside } from '../../commands/agents/outside.ts';
import type { Context } from '../../commands/context.ts';
import type { Logger } from '../../projections/ports.ts';
import { firstOf, repeatedly } from '../worker/waiting.ts';

/** A peer that merely restarts keeps its routes. */
const FAILURES_IN_A_ROW = 3;
const AGENTS_AT_ONCE = 8;

/** Reads the cards of the endpoints in use. Only a change is recorded, so that the log does not grow with time. */
export function startHealthChecks(
  context: Context,
  outside: Outside,
  logger: Logger,
  intervalMs: number,
): { stop(): Promise<void> } {
  const { timers, listings, ids } = context;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const failures = new Map<string, number>();

  async function check(agent: Agent, endpoint: Endpoint): Promise<void> {
    const { agentCode } = agent;
    const key = `${agentCode}/${endpoint.code}`;
    const error = await faultOf(outside, agent, endpoint, signal);
    const count = error === undefined ? 0 : (failures.get(key) ?? 0) + 1;
    failures.set(key, count);
    if (endpoint.status === 'active' ? count < FAILURES_IN_A_ROW : count > 0) return;
    const sender = { agentCode, by: APP_PRINCIPAL, traceId: newTraceId(ids) };
    if (!(await recordHealth(context, outside, sender, endpoint, error)).ok) return;
    const fields = { agentCode, endpointCode: endpoint.code };
    if (error === undefined) logger.info(fields, 'An endpoint is healthy again.');
    else logger.warn(fields, 'An endpoint is unhealthy. Its last_error says why.');
  }

  /** Several of these share one iterator. */
  async function checkEach(agentCodes: IterableIterator<string>): Promise<void> {
    for (const agentCode of agentCodes) {
      if (signal.aborted) return;
      const agent = await storedAgent(context, agentCode);
      if (agent.status !== 'active' && !agent.suspended) continue;
      const inUse = [...agent.endpoints.values()].filter(({ status }) => status !== 'inactive');
      await allOf(inUse.map((endpoint) => check(agent, endpoint)));
    }
  }

  async function round(): Promise<void> {
    const agentCodes = (await listings.load(WITH_ENDPOINTS)).toArray().values();
    await allOf(Array.from({ length: AGENTS_AT_ONCE }, () => checkEach(agentCodes)));
  }

  const checking = firstOf(timers, { poll: intervalMs }, signal).then(() =>
    repeatedly({ timers, logger, signal }, 'Checking endpoints', intervalMs, round),
  );
  return {
    stop() {
      stopping.abort();
      return checking;
    },
  };
}

/** It fails only once all have ended, so that none outlives the store. */
async function allOf(work: Promise<void>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}
