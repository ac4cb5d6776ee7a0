import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { asText, isJsonObject, type Json } from '../../aggregates/json.ts';
import { isMcpResult, type McpResult } from '../../aggregates/mcp-server/result.ts';
import { directCallOf } from '../../aggregates/run/direct-call.ts';
import { hasEnded, type Run, shownStatus } from '../../aggregates/run/state.ts';
import { RESULT_TOOL } from '../../commands/mcp/offer.ts';
import { type Interrupt, openInterrupts } from '../../projections/views.ts';

const text = (said: string) => ({ type: 'text', text: said }) as const;

export const toolError = (message: string): CallToolResult => ({ content: [text(message)], isError: true });

function describeWait({ reason, tool, message, approverScope }: Interrupt, { origin }: Run): string {
  const by = approverScope ? ` by a holder of the scope ${approverScope}` : '';
  if (reason === 'tool_call') return `Approval${by} is pending for ${tool}, which has not run.`;
  if (tool === 'request_input') return `It asks: ${message} To answer, call ${origin.agentCode} with the thread_id.`;
  return `An answer${by || ' by a person'} is pending.${message ? ` The question: ${message}` : ''}`;
}

/** It is an error, because a success must fit the output schema, and must not be taken for the tool having run. */
const pending = (run: Run): CallToolResult =>
  toolError(
    [
      ...openInterrupts(run).map((interrupt) => describeWait(interrupt, run)),
      `Run ${run.id} has not finished. Do not repeat the call.`,
      `Later, call ${RESULT_TOOL} with {"run_id":${JSON.stringify(run.id)}} for the result.`,
    ].join('\n'),
  );

const ofTool = (output: Json): CallToolResult => ({
  content: [text(asText(output))],
  ...(isJsonObject(output) && { structuredContent: output }),
});

const ofServer = ({ content, structured_content }: McpResult): CallToolResult =>
  ({ content, structuredContent: structured_content }) as CallToolResult;

const ofAgent = ({ id, origin }: Run, output: Json): CallToolResult => ({
  content: [text(asText(output))],
  structuredContent: { output, thread_id: origin.threadId, run_id: id },
});

/** `_meta` tells a program what the text tells a model. */
export function resultOf(run: Run): CallToolResult {
  if (run.erasedAt !== undefined) return toolError(`Run ${run.id} was erased.`);
  const call = directCallOf(run);
  const { threadId } = run.origin;
  const output = run.outcome?.output ?? null;
  const error = hasEnded(run) && run.status !== 'success' ? (call?.error ?? run.outcome?.error) : undefined;
  const ended = (): CallToolResult => {
    if (run.status !== 'success') return toolError(error?.message ?? 'The run was cancelled.');
    if (call?.call?.runner === 'mcp' && isMcpResult(output)) return ofServer(output);
    return call ? ofTool(output) : ofAgent(run, output);
  };
  const result = hasEnded(run) ? ended() : pending(run);
  if (threadId !== undefined) result.content.push(text(`thread_id: ${threadId}`));
  const facts = { run_id: run.id, status: shownStatus(run), thread_id: threadId, error_code: error?.code };
  return { ...result, _meta: { 'refold/run': facts } };
}
