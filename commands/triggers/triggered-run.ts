import { isDeepStrictEqual } from 'node:util';
import { digest } from '../../aggregates/digest.ts';
import type { Json } from '../../aggregates/json.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { type FieldProblem, invalid, ok, problemsUnder, type Result } from '../../aggregates/refusal.ts';
import type { Origin } from '../../aggregates/run/events.ts';
import { idTaken } from '../../aggregates/run/lifecycle.ts';
import { type TraceContext, traceContextFor } from '../../aggregates/trace-context.ts';
import type { Context } from '../context.ts';
import type { Started } from '../start/record.ts';

type TriggeredRun = Pick<Origin, 'runId' | 'agentCode' | 'triggerType' | 'publication'> &
  Partial<TraceContext> & {
    principal: Principal;
    input: Json;
  };

const inPayload = (agentCode: string, problems: FieldProblem[]): FieldProblem[] =>
  problemsUnder('payload', problems).map(({ field, reason }) => ({
    field,
    reason: `${reason} (the input of flow ${agentCode})`,
  }));

/**
 * Checks the run and stores nothing, so that an event can be refused whole. Gives the function that starts it. The run
 * id stands for the event or the tick, so the first append to that stream settles every race, between processes too.
 */
export async function planTriggeredRun(
  context: Context,
  { principal, input, ...named }: TriggeredRun,
): Promise<Result<() => Promise<Result<Started>>>> {
  const { runs, catalog, definitions, ids } = context;
  const { runId, agentCode } = named;
  const requestDigest = digest(input);
  // Before any check, so that a redelivery is still a repeat after the flow's schema has changed.
  const earlier = await runs.load(runId);
  if (earlier.status !== 'new') {
    // An erased run keeps no digest to compare with.
    const isRepeat = earlier.erasedAt !== undefined || earlier.origin.requestDigest === requestDigest;
    return isRepeat ? ok(async () => ok({ run: earlier, created: false })) : idTaken(runId);
  }

  const flow = catalog.find(agentCode);
  if (!flow) throw new Error(`The catalog has a trigger for ${agentCode}, and no such flow.`);
  const parsed = (await flow.parseInput?.(input)) ?? { value: input };
  if (parsed.problems) return invalid(...inPayload(agentCode, parsed.problems));
  const shed = context.admit?.(principal);
  if (shed) return shed;
  const flowInput = isDeepStrictEqual(parsed.value, input) ? undefined : parsed.value;
  const origin: Origin = {
    ...named,
    ...traceContextFor(named, ids),
    definitionChecksum: flow.checksum,
    keySeed: ids.hex(32),
    requestDigest,
  };
  return ok(async () => {
    await definitions.store(flow.checksum, flow.definition, origin.traceId);
    const sent = await runs.send(runId, { type: 'CreateRun', origin, principal, input, flowInput, client: {} });
    return sent.ok ? ok({ run: sent.value.state, created: sent.value.events.length > 0 }) : sent;
  });
}
