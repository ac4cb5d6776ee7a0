import { streamName } from '../aggregates/identifiers.ts';
import { ok, type Result } from '../aggregates/refusal.ts';
import type { Run } from '../aggregates/run/state.ts';
import type { WebhookCommand } from '../aggregates/webhook/decide.ts';
import type { Webhooks } from '../aggregates/webhook/state.ts';
import type { Context } from './context.ts';

/** Deletes what is before the marker, if that is owed. A crash leaves it due. */
export async function purgeWebhooks({ store, webhooks }: Context, run: Run, { marker }: Webhooks): Promise<void> {
  if (marker?.purged !== false) return;
  await store.eraseBefore(streamName('webhooks', run.id), marker.version);
  await webhooks.send(run.id, { type: 'RecordPurge', markerVersion: marker.version, traceId: run.origin.traceId });
}

/** Resolves once the credentials that the command replaced, removed or spent are gone from the log. */
export async function changeWebhooks(context: Context, run: Run, command: WebhookCommand): Promise<Result<Webhooks>> {
  const sent = await context.webhooks.send(run.id, { ...command, traceId: run.origin.traceId });
  if (!sent.ok) return sent;
  await purgeWebhooks(context, run, sent.value.state);
  return ok(sent.value.state);
}
