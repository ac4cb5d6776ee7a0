import { streamName } from '../../aggregates/identifiers.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import { catalogKeyOf, DIRECT_CALLS } from '../../aggregates/run/catalog-key.ts';
import type { Origin, RunEvent, TriggerType } from '../../aggregates/run/events.ts';
import { type Source, sourceOf } from '../../aggregates/run/inheriting/bequeath.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { type TraceContext, traceContextFor } from '../../aggregates/trace-context.ts';
import type { Context } from '../context.ts';
import { findRun, runNotFound } from '../find.ts';
import type { CatalogEntry } from '../ports.ts';

// What a retry, a fork and a rerun have in common.

export const cannot = (verb: string, { id }: Run, why: string): Result<never> =>
  refused('RUN_NOT_REPLAYABLE', `Run ${id} cannot be ${verb}: ${why}`);

function whyUnfit({ catalog }: Context, { origin, turn }: Run): string | undefined {
  if (origin.deferredFrom) return `it is one call of run ${origin.parentRunId}. Ask for it again in the conversation.`;
  const isBuiltIn = origin.workflowVersion === undefined && catalog.find(catalogKeyOf(origin))?.builtIn;
  if (origin.agentCode === DIRECT_CALLS || isBuiltIn) return "it is one call, not an agent's run. Make the call again.";
  return turn === 'wanted' || turn === 'awaited' ? 'it never had its turn. Send the message again.' : undefined;
}

/** `verb` is for the refusal: "forked", say. */
export async function findSource(context: Context, who: Principal, id: string, verb: string): Promise<Result<Source>> {
  const found = await findRun(context, who, id);
  if (!found.ok) return found;
  const unfit = whyUnfit(context, found.value);
  if (unfit) return cannot(verb, found.value, unfit);
  const stored = await context.store.read(streamName('run', found.value.id), 0);
  const events = stored.map(({ event }) => event as RunEvent);
  const source =
    events[0]?.type === 'RunCreated' && sourceOf(events, context.definitions.of(events[0].definitionChecksum));
  return source && source.run.erasedAt === undefined ? ok(source) : runNotFound(id);
}

type Derivation = Partial<TraceContext> & { runId: string; triggerType: TriggerType; requestDigest: string };

/** What every run that is made from another begins with. */
export function derivedOrigin({ ids }: Context, { id, origin }: Run, agent: CatalogEntry, given: Derivation): Origin {
  return {
    ...given,
    agentCode: origin.agentCode,
    definitionChecksum: agent.checksum,
    workflowVersion: agent.workflowVersion,
    publication: origin.publication,
    ...traceContextFor(given, ids),
    keySeed: ids.hex(32),
    source: { runId: id },
    history: origin.history,
    rehearsal: origin.rehearsal,
    provider: origin.provider,
    model: origin.model,
  };
}

export const checkModelOf = ({ catalog }: Context, agent: CatalogEntry, origin: Origin): Result<unknown> =>
  agent.checkModel?.(origin) ?? catalog.checkModel(origin.agentCode, origin);
