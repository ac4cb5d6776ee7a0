import { checksum, digest } from '../aggregates/digest.ts';
import { outcomeMessageOf } from '../aggregates/run/deferring/outcome.ts';
import { definitionOfCall } from '../aggregates/run/direct-call.ts';
import type { EventOf } from '../aggregates/run/events.ts';
import { toolOf } from '../aggregates/run/nodes.ts';
import { type Run, stepAt } from '../aggregates/run/state.ts';
import type { Context } from './context.ts';

// A deferred call spans three streams. Each function here can be repeated, and a crash half way leaves the rest due.

/** The thread hears first, so that no run exists which its erasure would miss. */
async function handOver(context: Context, from: Run, call: EventOf<'CallDeferred'>): Promise<void> {
  const { runs, threads, definitions } = context;
  const { runId, path, digests, content: approval } = call;
  const { agentCode, workflowVersion, triggerType, traceId, traceparent, threadId = '', keySeed } = from.origin;
  const step = stepAt(from, path);
  const tool = toolOf(from, definitions.of(from.origin.definitionChecksum), step);
  if (!tool) throw new Error(`Step ${path} of run ${from.id} was deferred, but calls no tool.`);
  const definition = definitionOfCall({ ...tool, approval: 'always' }, agentCode);
  const definitionChecksum = checksum(definition);
  await definitions.store(definitionChecksum, definition, traceId);
  await threads.send(threadId, { type: 'DeferCall', runId, digests, traceId });
  const { context: clientContext, forwardedProps } = from.client;
  const unknownCalls = Object.fromEntries(Object.entries(from.unknownCalls).filter(([each]) => digests.includes(each)));
  await runs.send(runId, {
    type: 'CreateRun',
    origin: {
      runId,
      agentCode,
      definitionChecksum,
      workflowVersion,
      triggerType,
      traceId,
      traceparent,
      keySeed: digest([keySeed, path]),
      requestDigest: digest([from.id, path]),
      threadId,
      parentRunId: from.id,
      requestedBy: from.origin.requestedBy,
      deferredFrom: { path, unknownCalls },
    },
    principal: from.principal,
    input: step.call?.proposed ?? null,
    client: { context: clientContext, forwardedProps, state: from.sharedState },
    approval,
  });
  if ((await threads.load(threadId)).remains) await runs.send(runId, { type: 'EraseRun' });
}

/** Gives each call that the run has deferred a run of its own. */
export async function handOverCalls(context: Context, run: Run): Promise<void> {
  if (run.toHandOver.length === 0) return;
  await Promise.all(run.toHandOver.map((call) => handOver(context, run, call)));
  await context.runs.send(run.id, { type: 'RecordHandOver', runIds: run.toHandOver.map(({ runId }) => runId) });
}

/** Gives the thread a deferred call's outcome, and only then ends the call's run. */
export async function settleCall({ runs, threads }: Context, run: Run): Promise<void> {
  const { runId, threadId = '', traceId } = run.origin;
  const outcome = { message: outcomeMessageOf(run), doubts: run.unknownCalls };
  const settled = await threads.send(threadId, { type: 'SettleCall', runId, ...outcome, traceId });
  if (settled.ok && settled.value.state.remains) await runs.send(runId, { type: 'EraseRun' });
  await runs.send(runId, { type: 'EndRun' });
}
