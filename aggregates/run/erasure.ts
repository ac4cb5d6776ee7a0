import { NOTHING_SPENT } from '../cost.ts';
import type { Usage } from '../message.ts';
import { ownerOf } from '../principal.ts';
import { ok, type Result } from '../refusal.ts';
import type { DomainEvent } from '../stored-event.ts';
import type { CommandOf } from './commands.ts';
import type { EventOf, RunEvent } from './events.ts';
import { runFacts } from './facts.ts';
import { stopRun } from './lifecycle.ts';
import { initial, type Run } from './state.ts';

type Decision = Result<RunEvent[]>;

export const isMarker = ({ type }: DomainEvent): boolean => type === ('RunErased' satisfies RunEvent['type']);

/** Whether the event is the tombstone or the marker. A run that had ended gets only the marker. */
export const erases = (event: DomainEvent): boolean =>
  isMarker(event) || event.type === ('RunErasureRequested' satisfies RunEvent['type']);

/** The marker follows once the run has ended. */
export function requestErasure(run: Run, command: CommandOf<'EraseRun'>): Decision {
  if (run.erasedAt !== undefined) return ok([]);
  const error = { code: 'cancelled', message: 'The run was erased.' } as const;
  const stop = stopRun(run, { ...command, type: 'StopRun', status: 'cancelled', error });
  return stop.ok ? ok([{ type: 'RunErasureRequested', at: command.at }, ...stop.value]) : stop;
}

/** Facts are named one by one, so that a new one is not kept by accident. Digests go: they confirm a guess. */
export function markErased(run: Run, { at }: CommandOf<'EraseRun' | 'ExpireRun'>): Decision {
  const { outcome, usage, createdAt, startedAt, endedAt, updatedAt, erasedAt = at } = run;
  if (!outcome) return ok([]);
  const { runId, agentCode, definitionChecksum, triggerType, traceId, threadId, parentRunId, provider, model } =
    run.origin;
  const { release, workflowVersion, publication, sentBy, delegatedBy, source } = run.origin;
  return ok([
    {
      type: 'RunErased',
      at,
      version: run.version + 1,
      origin: {
        runId,
        agentCode,
        definitionChecksum,
        release,
        workflowVersion,
        triggerType,
        publication,
        sentBy,
        delegatedBy,
        source,
        traceId,
        threadId,
        parentRunId,
        provider,
        model,
      },
      owner: ownerOf(run.principal),
      status: outcome.status,
      errorCode: outcome.error?.code,
      usage,
      spent: { own: run.spent, children: run.delegating.spent, unreported: run.delegating.unreported },
      delegations: run.delegating.count || undefined,
      ...runFacts(run),
      times: { createdAt, startedAt, endedAt, updatedAt, erasedAt },
    },
  ]);
}

/** A run that has a thread goes with that thread. */
export const expireRun = (run: Run, command: CommandOf<'ExpireRun'>): Decision =>
  run.origin.threadId === undefined && run.endedAt !== undefined && run.endedAt < command.before
    ? markErased(run, command)
    : ok([]);

export const recordPurge = ({ marker }: Run, { at }: CommandOf<'RecordPurge'>): Decision =>
  ok(marker && !marker.purged ? [{ type: 'RunPurged', at }] : []);

/** For a marker that was written before costs were. */
const spentUnpriced = ({ inputTokens = 0, outputTokens = 0 }: Usage, unreported: number) => ({
  own: { ...NOTHING_SPENT, inputTokens, outputTokens, unknownCosts: 1 },
  children: NOTHING_SPENT,
  unreported,
});

/** It takes nothing from the state before, of which a reader may have seen all, some or none. */
export const erasedRun = ({
  version,
  origin,
  owner,
  status,
  errorCode,
  usage,
  delegations = 0,
  spent = spentUnpriced(usage, delegations),
  times,
}: EventOf<'RunErased'>): Run => ({
  ...initial,
  ...times,
  id: origin.runId,
  version,
  status: 'erased',
  origin: { ...initial.origin, ...origin },
  principal: { ...initial.principal, ...owner },
  usage,
  spent: spent.own,
  delegating: { ...initial.delegating, count: delegations, spent: spent.children, unreported: spent.unreported },
  outcome: { status, error: errorCode && { code: errorCode, message: '' } },
  marker: { version, purged: false },
});
