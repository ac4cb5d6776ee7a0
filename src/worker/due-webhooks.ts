import { idInStream, streamName } from '../../aggregates/identifiers.ts';
import { due } from '../../aggregates/webhook/due.ts';
import type { Context } from '../../commands/context.ts';
import { StoreUnavailable } from '../../commands/ports.ts';
import type { EventLog } from '../../projections/ports.ts';

/** Absent `dueAt` means that the stream is owed nothing. */
type Standing = { stream: string; dueAt?: string };

async function standingOf({ webhooks, runs, clock }: Context, runId: string): Promise<Standing[]> {
  const stream = streamName('webhooks', runId);
  try {
    const state = await webhooks.load(runId);
    return state.version === 0 ? [] : [{ stream, dueAt: due(state, await runs.load(runId), clock.now()) }];
  } catch (error) {
    if (error instanceof StoreUnavailable) throw error;
    // Whoever tries a stream that cannot be folded will say why.
    return [{ stream, dueAt: clock.now() }];
  }
}

/** What webhooks are owed follows from two streams, so it is worked out again after an event in either. */
export async function webhooksAfter(
  context: Context,
  log: EventLog,
  tips: readonly { stream: string }[],
): Promise<Standing[]> {
  const runIds = tips.flatMap(({ stream }) => idInStream('run', stream) ?? idInStream('webhooks', stream) ?? []);
  const standings: Standing[] = [];
  for (const stream of await log.existing([...new Set(runIds)].map((runId) => streamName('webhooks', runId))))
    standings.push(...(await standingOf(context, idInStream('webhooks', stream) ?? '')));
  return standings;
}
