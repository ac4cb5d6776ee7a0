import type { Run } from './state.ts';

/** The compiler asks for every key, the optional ones too. */
type Whole = { [Key in keyof Run & string]: Run[Key] };

/** As `{ ...run, ...changes }`. V8 spreads a copy of a copy key by key, which was most of the cost of a fold. */
export function changed(run: Run, changes: Partial<Run>): Run {
  const copy: Whole = {
    id: run.id,
    version: run.version,
    status: run.status,
    origin: run.origin,
    principal: run.principal,
    input: run.input,
    flowInput: run.flowInput,
    client: run.client,
    heritage: run.heritage,
    createdAt: run.createdAt,
    updatedAt: run.updatedAt,
    turn: run.turn,
    wasOffered: run.wasOffered,
    head: run.head,
    attempt: run.attempt,
    claimedBy: run.claimedBy,
    workerId: run.workerId,
    crashes: run.crashes,
    steps: run.steps,
    size: run.size,
    ready: run.ready,
    readyTurns: run.readyTurns,
    executing: run.executing,
    frames: run.frames,
    deadlines: run.deadlines,
    stops: run.stops,
    hasYielded: run.hasYielded,
    unsettled: run.unsettled,
    waits: run.waits,
    openWaits: run.openWaits,
    delegating: run.delegating,
    sharedState: run.sharedState,
    plan: run.plan,
    unknownCalls: run.unknownCalls,
    pendingCalls: run.pendingCalls,
    toHandOver: run.toHandOver,
    hooks: run.hooks,
    deliveries: run.deliveries,
    evaluations: run.evaluations,
    usage: run.usage,
    spent: run.spent,
    aliasOf: run.aliasOf,
    startedAt: run.startedAt,
    endedAt: run.endedAt,
    stop: run.stop,
    outcome: run.outcome,
    erasedAt: run.erasedAt,
    marker: run.marker,
  };
  return Object.assign(copy, changes);
}
