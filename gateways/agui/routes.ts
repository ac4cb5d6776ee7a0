import { type AGUIEvent, EventType, PROTOCOL_VERSION } from '@ag-ui/core';
import type { RequestHandler, Response } from 'express';
import { converse } from '../../commands/converse/converse.ts';
import { threadIdOf } from '../../commands/converse/exchange.ts';
import { watchThread } from '../../commands/converse/watch.ts';
import { findRun } from '../../commands/find.ts';
import { StoreUnavailable } from '../../commands/ports.ts';
import { callerOf } from '../http/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { refuse, traceContextOf, traceOf } from '../http/envelope.ts';
import { endingOf, type Names } from './ending.ts';
import { EventStream } from './event-stream.ts';
import { parseInput } from './input.ts';
import type { Held } from './messages.ts';
import { showInTurn, showLeg } from './show-leg.ts';

const cutShort = (code: string, why: string): AGUIEvent => ({
  type: EventType.RUN_ERROR,
  code,
  message: `${why} The run itself goes on: send the same request again to attach to it.`,
});

const nothingHeld = (): Held => ({ messageIds: new Set(), resultCallIds: new Set(), instructions: [] });

/** A stream has exactly one ending event, whatever happens. */
async function serve(
  dependencies: Dependencies,
  res: Response,
  names: Names,
  show: (stream: EventStream) => Promise<AGUIEvent | undefined>,
): Promise<void> {
  const { context, keepAliveMs, closing, logger } = dependencies;
  const stream = new EventStream(res, context.timers, keepAliveMs, closing);
  try {
    await stream.send([{ type: EventType.RUN_STARTED, ...names, protocolVersion: PROTOCOL_VERSION }]);
    const ending = await show(stream);
    stream.end(ending ?? cutShort('SERVICE_UNAVAILABLE', 'The server is stopping.'));
  } catch (err) {
    logger.error({ err, runId: names.runId, traceId: traceOf(res) }, 'An AG-UI stream failed.');
    stream.end(
      err instanceof StoreUnavailable
        ? cutShort('SERVICE_UNAVAILABLE', err.message)
        : cutShort('INTERNAL_ERROR', 'The stream failed.'),
    );
  }
}

export const postAgui =
  (dependencies: Dependencies, workflowVersion?: number): RequestHandler =>
  async (req, res) => {
    const { context, logger } = dependencies;
    const input = parseInput(req.body);
    if (!input.ok) return refuse(res, input.refusal);
    const { heldIds, instructions, runId = context.ids.uuid(), ...sent } = input.value;
    const { traceId, traceparent } = traceContextOf(res);
    const agentCode = String(req.params.agent_code);
    const leg = await converse(context, {
      ...sent,
      runId,
      agentCode,
      workflowVersion,
      traceId,
      traceparent,
      principal: callerOf(res),
    });
    if (!leg.ok) return refuse(res, leg.refusal);
    const { threadId, skipped } = leg.value;
    if (skipped?.length)
      logger.warn({ runId, traceId, count: skipped.length }, 'Skipped answers to unknown interrupts.');
    const held = { messageIds: new Set(heldIds), resultCallIds: new Set(sent.toolResults.keys()), instructions };
    const names = { threadId, runId };
    await serve(dependencies, res, names, (stream) => showInTurn(dependencies, stream, names, leg.value, held));
  };

export const streamRun =
  (dependencies: Dependencies): RequestHandler =>
  async (req, res) => {
    const runId = String(req.params.id);
    const run = await findRun(dependencies.context, callerOf(res), runId);
    if (!run.ok) return refuse(res, run.refusal);
    const threadId = threadIdOf(run.value);
    const leg = { threadId, run: run.value, afterVersion: 0, rejoins: true, untaken: [] };
    const names = { threadId, runId };
    await serve(dependencies, res, names, (stream) => showLeg(dependencies, stream, names, leg, nothingHeld()));
  };

/** A page connects before its first message, so a thread that is not there is shown as empty. */
export async function streamThread(dependencies: Dependencies, res: Response, threadId: string): Promise<void> {
  const { context } = dependencies;
  const leg = await watchThread(context, callerOf(res), threadId);
  const names = { threadId, runId: leg?.run?.id ?? context.ids.uuid() };
  await serve(dependencies, res, names, async (stream) =>
    leg ? showInTurn(dependencies, stream, names, leg, nothingHeld()) : endingOf(names, undefined, []),
  );
}
