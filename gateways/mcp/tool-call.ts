import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import {
  type CallToolRequest,
  type CallToolResult,
  ElicitResultSchema,
  type ServerNotification,
  type ServerRequest,
} from '@modelcontextprotocol/sdk/types.js';
import type { JsonObject } from '../../aggregates/json.ts';
import { hasEnded, type Run } from '../../aggregates/run/state.ts';
import { cancelRun } from '../../commands/cancel-run.ts';
import type { Caller } from '../../commands/mcp/call.ts';
import { RESULT_TOOL } from '../../commands/mcp/offer.ts';
import { resumeRun } from '../../commands/resume-run.ts';
import { openInterrupts } from '../../projections/views.ts';
import { Beginning } from './begin.ts';
import type { McpDependencies } from './dependencies.ts';
import { follow } from './follow.ts';
import { questionFor } from './questions.ts';
import { resultOf, toolError } from './result.ts';

export type Extra = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** After this the call is answered as pending, and the question stays open. */
const ELICITATION_TIMEOUT_MS = 10 * 60_000;
/** A client may fill in a form by itself, and always in the same wrong way. */
const MAX_ASKINGS = 3;

/** One `tools/call`, from the request to its result. It only watches the run, which outlasts the connection. */
export class ToolCall {
  private progress = 0;

  constructor(
    private readonly dependencies: McpDependencies,
    private readonly server: Server,
    private readonly caller: Caller,
    private readonly extra: Extra,
  ) {}

  async answer({ name, arguments: given = {} }: CallToolRequest['params']): Promise<CallToolResult> {
    const { dependencies, caller, extra } = this;
    const begun = await new Beginning(dependencies, caller, name, given as JsonObject).begin();
    if (!begun.ok) return toolError(begun.refusal.message);
    if (!hasEnded(begun.value)) dependencies.adopt?.(begun.value.id);
    let run = await this.untilRest(begun.value, begun.value.id === caller.runId ? 0 : begun.value.version);
    for (let moved = await this.ask(run); moved; moved = await this.ask(run)) {
      run = await this.untilRest(moved, run.version);
    }
    // The signal also aborts when the connection closes, and a client that only looks at a run does not cancel it.
    const isCancelled = extra.signal.aborted && this.server.transport !== undefined && name !== RESULT_TOOL;
    if (isCancelled) await cancelRun(dependencies.context, caller.principal, run.id);
    return resultOf(run);
  }

  private async untilRest(run: Run, afterVersion: number): Promise<Run> {
    if (hasEnded(run)) return run;
    const { signal, _meta, sendNotification } = this.extra;
    const progressToken = _meta?.progressToken;
    if (progressToken === undefined) return follow(this.dependencies, run, afterVersion, signal);
    const report = (message: string): Promise<void> => {
      this.progress += 1;
      const params = { progressToken, progress: this.progress, message };
      // A client that has gone loses only the news.
      return sendNotification({ method: 'notifications/progress', params }).catch(() => {});
    };
    return follow(this.dependencies, run, afterVersion, signal, report);
  }

  /** Puts one open question to the person at the client, and gives the run if their reply has moved it on. */
  private async ask(run: Run, objections: string[] = []): Promise<Run | undefined> {
    const { signal, sendRequest } = this.extra;
    const canAsk = this.server.getClientCapabilities()?.elicitation?.form && !signal.aborted;
    const question = canAsk && openInterrupts(run).map(questionFor).find(Boolean);
    if (!question) return undefined;
    const { context } = this.dependencies;
    const { answerOf, requestedSchema } = question;
    const params = { message: [question.message, ...objections.slice(-1)].join('\n'), requestedSchema };
    const options = { signal, timeout: ELICITATION_TIMEOUT_MS };
    const reply = await sendRequest({ method: 'elicitation/create', params }, ElicitResultSchema, options).catch(
      () => undefined,
    );
    if (signal.aborted) return undefined;
    const isAnswered = reply && reply.action !== 'cancel';
    const taken = isAnswered ? await resumeRun(context, this.caller.principal, run.id, [answerOf(reply)]) : undefined;
    // A form cannot state every rule of a schema.
    const misfit = taken?.ok === false && taken.refusal.code === 'VALIDATION_FAILED' && taken.refusal.message;
    if (misfit && objections.length + 1 < MAX_ASKINGS) {
      const why = misfit.replace(/\bresume\.0\.payload\b/g, 'answer');
      return this.ask(run, [...objections, `The last answer was not taken. ${why}`]);
    }
    // It may also have expired, or been answered elsewhere, while the form was open.
    const now = await context.runs.load(run.id);
    return now.version > run.version ? now : undefined;
  }
}
