import { directCallOf } from '../../aggregates/run/direct-call.ts';
import { hasEnded, type Run } from '../../aggregates/run/state.ts';
import type { Context } from '../../commands/context.ts';
import type { Offer } from '../../commands/mcp/offer.ts';
import { aboutRun } from '../../projections/log-fields.ts';
import type { Logger } from '../../projections/ports.ts';
import type { AuditRecord, McpOptions } from '../authoring/mcp-options.ts';

function recordOf({ definitions }: Context, offer: Offer, run: Run): AuditRecord {
  const { agentCode, definitionChecksum, traceId } = run.origin;
  const call = directCallOf(run);
  const { status, error } = (call ?? run.outcome) as Pick<AuditRecord, 'status' | 'error'>;
  const scopes = call
    ? call.requiredScopes
    : [...definitions.of(definitionChecksum).scopes, ...offer.scopesAddedTo(agentCode)];
  return structuredClone({
    runId: run.id,
    traceId,
    caller: run.principal,
    tool: call?.name ?? agentCode,
    requiredScopes: [...new Set(scopes)],
    allowed: !call || call.attempt > 0,
    status,
    ...(error && { error }),
    at: run.createdAt,
    durationMs: Math.max(Date.parse(run.updatedAt) - Date.parse(run.createdAt), 0),
  });
}

/** Tells the app's `audit` function of each MCP call whose end this process records. */
export function watchCalls(context: Context, offer: Offer, logger: Logger, { audit }: McpOptions = {}): void {
  if (!audit) return;
  context.runs.observe({
    committed: (run, _id, before) => {
      if (run.origin.triggerType !== 'mcp' || !hasEnded(run) || hasEnded(before) || run.status === 'erased') return;
      Promise.resolve()
        .then(() => audit(recordOf(context, offer, run)))
        .catch((thrown: unknown) => {
          // Not the whole object: an HTTP client's error carries the request, with its credentials.
          const cause = thrown instanceof Error ? thrown.stack : undefined;
          logger.error({ cause, ...aboutRun(run) }, 'The audit function threw.');
        });
    },
  });
}
