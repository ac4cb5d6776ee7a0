import type { OuterCommand } from '../../aggregates/delegation/commands.ts';
import { chainOf } from '../../aggregates/run/delegating/start.ts';
import type { Errand } from '../../aggregates/run/delegating/state.ts';
import { messageSeedOf } from '../../aggregates/run/derived-ids.ts';
import { actorOf } from '../../aggregates/run/inheriting/heirlooms.ts';
import { type Sampling, traceparentOf } from '../../aggregates/run/span-ids.ts';
import { parentOf, type Run, stepAt } from '../../aggregates/run/state.ts';
import type { Context } from '../context.ts';

const ERRANDS_AT_ONCE = 256;

function commandFor(run: Run, errand: Errand, sampling?: Sampling): OuterCommand {
  if (errand.type === 'cancel') return { type: 'CancelDelegation', reason: errand.reason };
  if (errand.type === 'answer') return { type: 'TakeAnswer', answer: errand.answer };
  const { delegationId, path, route, input, requestTimeoutMs, expiresAt } = errand;
  const { threadId, agentCode, traceId } = run.origin;
  const request = {
    delegationId,
    parentRunId: run.id,
    parentPath: path,
    threadId,
    sourceAgent: agentCode,
    traceId,
    traceparent: traceparentOf(run, stepAt(run, path), sampling),
    chain: chainOf(run),
    route,
    messageSeed: messageSeedOf(run, delegationId),
    groupPath: stepAt(run, path).kind === 'delegation' ? parentOf(path) : undefined,
    requestTimeoutMs,
    expiresAt,
  };
  return { type: 'RequestDelegation', request, principal: actorOf(run), input };
}

/** Tells a run's delegations what it owes them. Commands to one stream keep their order. What is left is still due. */
export async function doErrands({ runs, delegations }: Context, run: Run, sampling?: Sampling): Promise<void> {
  const errands = run.delegating.errands.take(ERRANDS_AT_ONCE).toArray();
  await Promise.all(
    errands.map(([, errand]) => delegations.send(errand.delegationId, commandFor(run, errand, sampling))),
  );
  await runs.send(run.id, { type: 'RecordErrands', numbers: errands.map(([number]) => number) });
}
