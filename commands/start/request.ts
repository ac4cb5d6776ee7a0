import { z } from 'zod';
import type { BusyPolicy } from '../../aggregates/definition/definition.ts';
import { toolsIn } from '../../aggregates/definition/graph.ts';
import { ChosenId } from '../../aggregates/identifiers.ts';
import { type ClientInput, InputMessage, isConversation, plainText } from '../../aggregates/input.ts';
import { type Json, nestsDeeperThan } from '../../aggregates/json.ts';
import { isKeyedId } from '../../aggregates/keyed-ids.ts';
import { maySee, type Principal } from '../../aggregates/principal.ts';
import { checked, invalid, nestedTooDeep, ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { Origin, TriggerType } from '../../aggregates/run/events.ts';
import type { TraceContext } from '../../aggregates/trace-context.ts';
import type { Context } from '../context.ts';
import { resolveRun } from '../find.ts';
import { takesMessages } from '../flow-input.ts';
import type { CatalogEntry as Agent, ModelChoice } from '../ports.ts';

export type StartRequest = ModelChoice &
  Partial<TraceContext> & {
    principal: Principal;
    agentCode: string;
    /** Of a stored agent. Without it, the highest active version. */
    workflowVersion?: number;
    /** Text, `{ messages }`, or any other JSON, which the model is shown as it is. */
    input: Json;
    client?: ClientInput;
    /** Sending the same id and input again gives the first run. */
    runId?: string;
    threadId?: string;
    parentRunId?: string;
    triggerType?: TriggerType;
    /** Overrides the agent's policy. */
    onBusy?: BusyPolicy;
    rehearsal?: Origin['rehearsal'];
  };

const ChosenIds = z.object({
  runId: ChosenId.optional(),
  threadId: ChosenId.optional(),
  parentRunId: ChosenId.optional(),
});

/** Refuses an id of the form that keys stand for, unless it names a run that the client may come back to. */
export async function checkChosenRunId(context: Context, who: Principal, runId = ''): Promise<Result<void>> {
  if (!isKeyedId(runId)) return ok(undefined);
  const run = await resolveRun(context, runId);
  return run && maySee(who, run.principal)
    ? ok(undefined)
    : refused('INVALID_ID', 'Run ids of this form are reserved for Idempotency-Key, A2A and triggers. Choose another.');
}

export function checkRequest(
  { limits }: Context,
  agent: Agent,
  request: StartRequest,
): Result<InputMessage[] | undefined> {
  const ids = checked(ChosenIds, request);
  if (!ids.ok) return ids;
  if (nestsDeeperThan(request.input, limits.jsonDepth)) return nestedTooDeep('input', limits.jsonDepth);
  if (request.input === '') return invalid({ field: 'input', reason: 'is empty' });
  if (!isConversation(request.input)) return ok(undefined);
  if (request.threadId === undefined && takesMessages(agent.definition)) return ok(undefined);
  return checked(z.array(InputMessage), request.input.messages, 'input', 'messages');
}

export function clashingTool({ definition }: Agent, { tools = [] }: ClientInput): Result<never> | undefined {
  if (tools.length === 0) return undefined;
  const taken = new Set([...toolsIn(definition.graph)].map(({ wireName }) => wireName));
  for (const [index, { name }] of tools.entries()) {
    if (taken.has(name)) return invalid({ field: `tools.${index}.name`, reason: `another tool is named ${name}` });
    taken.add(name);
  }
  return undefined;
}

/** A client's system messages are not the operator's instructions, so they reach the model as context. */
export function withSystemMessages(client: ClientInput, history: readonly InputMessage[] = []): ClientInput {
  const extra = history
    .filter(({ role }) => role === 'system' || role === 'developer')
    .map(({ role, content }) => ({ description: `${role} message`, value: plainText(content) }));
  return extra.length === 0 ? client : { ...client, context: [...(client.context ?? []), ...extra] };
}
