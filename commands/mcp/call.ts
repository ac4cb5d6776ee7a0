import { checksum, digest } from '../../aggregates/digest.ts';
import type { Json } from '../../aggregates/json.ts';
import type { Principal } from '../../aggregates/principal.ts';
import type { Result } from '../../aggregates/refusal.ts';
import { TURNED_AWAY, type TurnedAway } from '../../aggregates/run/direct-call.ts';
import type { Origin } from '../../aggregates/run/events.ts';
import type { Run } from '../../aggregates/run/state.ts';
import type { TraceContext } from '../../aggregates/trace-context.ts';
import type { Context } from '../context.ts';
import type { CatalogEntry } from '../ports.ts';

/** `runId` is fresh. */
export type Caller = TraceContext & { principal: Principal; runId: string };

const TURNING_AWAY: CatalogEntry = { definition: TURNED_AWAY, checksum: checksum(TURNED_AWAY) };

/** Not `startRun`, which would take an argument named `messages` for a conversation. */
export async function startCall(
  { definitions, runs, ids, admit }: Context,
  { principal, runId, traceId, traceparent }: Caller,
  { definition, checksum: definitionChecksum }: CatalogEntry,
  input: Json,
): Promise<Result<Run>> {
  const shed = admit?.(principal);
  if (shed) return shed;
  const origin: Origin = {
    runId,
    agentCode: definition.agentCode,
    definitionChecksum,
    triggerType: 'mcp',
    traceId,
    traceparent,
    keySeed: ids.hex(32),
    requestDigest: digest(runId),
  };
  await definitions.store(definitionChecksum, definition, traceId);
  const sent = await runs.sendFirst(runId, { type: 'CreateRun', origin, principal, input, client: {} });
  return sent.ok ? { ok: true, value: sent.value.state } : sent;
}

/** Records a refusal as a run that has ended, so that it is in the audit like any other call. */
export const turnAway = (context: Context, caller: Caller, refusal: TurnedAway): Promise<Result<Run>> =>
  startCall(context, caller, TURNING_AWAY, refusal);
