import type { Definition } from '../../aggregates/definition/definition.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import type { OuterCommand } from '../../aggregates/run/commands.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { decide as decideThread } from '../../aggregates/thread/decide.ts';
import type { Thread } from '../../aggregates/thread/state.ts';
import type { Context } from '../context.ts';
import { StoreUnavailable } from '../ports.ts';
import { takeTurn, turnRequestOf } from '../turns.ts';

/** `created` is false for a repeat. */
export type Started = { run: Run; created: boolean };

type Creation = Omit<Extract<OuterCommand, { type: 'CreateRun' }>, 'type'>;

/** Makes a run durable and asks for its turn, unless its thread would refuse that. */
export async function recordRun(
  context: Context,
  definition: Definition,
  thread: Thread,
  creation: Creation,
): Promise<Result<Started>> {
  const { origin } = creation;
  const shed = context.admit?.(creation.principal);
  if (shed && (await context.runs.load(origin.runId)).status === 'new') return shed;
  if (thread.status !== 'new') {
    const foreseen = decideThread(thread, { ...turnRequestOf(context, creation), at: context.clock.now() });
    if (!foreseen.ok) return foreseen;
  }
  await context.definitions.store(origin.definitionChecksum, definition, origin.traceId);
  const sent = await context.runs.sendFirst(origin.runId, { type: 'CreateRun', ...creation });
  if (!sent.ok) return sent;
  const { state, events } = sent.value;
  // The run is durable and will get its turn, so an outage now must not be reported as a failure to start it.
  const stillQueued = (error: unknown): Result<Run> => {
    if (error instanceof StoreUnavailable) return ok(state);
    throw error;
  };
  const run = state.turn === 'wanted' ? await takeTurn(context, state).catch(stillQueued) : ok(state);
  return run.ok ? ok({ run: run.value, created: events.length > 0 }) : run;
}
