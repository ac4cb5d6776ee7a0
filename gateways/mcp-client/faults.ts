import { SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { OutboundFailure } from '../outbound/failure.ts';
import { CUT_OFF } from './exchanges.ts';
import { type Fate, McpFailure } from './failure.ts';
import type { Target } from './target.ts';

const MAX_QUOTED = 1000;
const BEFORE_CONNECTING = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const REFUSED_CALLS: number[] = [ErrorCode.InvalidRequest, ErrorCode.MethodNotFound, ErrorCode.InvalidParams];

/** The older transport tells the status of a refused POST only in words. */
const REFUSED_POST = /^Error POSTing to endpoint \(HTTP (\d{3})\)/;

function statusOf(error: unknown): number {
  if (error instanceof StreamableHTTPError || error instanceof SseError) return error.code ?? 0;
  return error instanceof Error ? Number(REFUSED_POST.exec(error.message)?.[1] ?? 0) : 0;
}

/** The protocol says 404. Servers modelled on the SDK's examples say 400. Neither has looked at the call. */
export const isUnknownSession = (error: unknown): boolean => [400, 404].includes(statusOf(error));

/** What an error of the SDK's means. `isClosed` tells its "connection closed" from a server's error of that number. */
export function failureOf(error: unknown, { name, hide }: Target, isClosed: boolean): McpFailure {
  if (error instanceof McpFailure) return error;
  const transport = (fate: Fate, what: string): McpFailure =>
    new McpFailure('MCP_TRANSPORT_FAILED', fate, `MCP server ${name} ${what}`);
  const status = statusOf(error);
  if (error instanceof OutboundFailure) {
    const code = String((error.cause as NodeJS.ErrnoException | undefined)?.code);
    const isUnsent = error.reason === 'breaker_open' || BEFORE_CONNECTING.test(code);
    const fate = error.reason === 'forbidden' ? 'final' : isUnsent ? 'unsent' : 'in_doubt';
    return transport(fate, `gave no answer. ${error.message}`);
  }
  if (status >= 300) {
    const hint = status === 401 || status === 403 ? ' Check its credential.' : '';
    return transport(status >= 500 ? 'in_doubt' : status === 429 ? 'unsent' : 'final', `answered ${status}.${hint}`);
  }
  if (status !== 0 || error instanceof z.core.$ZodError || error instanceof SyntaxError) {
    return new McpFailure('MCP_PROTOCOL_FAILED', 'in_doubt', `MCP server ${name} gave an answer that is not MCP.`);
  }
  if (error instanceof McpError && error.data !== CUT_OFF && !(isClosed && error.code === ErrorCode.ConnectionClosed)) {
    if (error.code === ErrorCode.RequestTimeout) return transport('in_doubt', 'did not answer in time.');
    if (error.code === ErrorCode.UrlElicitationRequired) {
      const advice = 'wants its user to visit a page first, which refold cannot show. Do that with another MCP client.';
      return new McpFailure('MCP_TOOL_INVOCATION_FAILED', 'final', `MCP server ${name} ${advice}`);
    }
    const fate = REFUSED_CALLS.includes(error.code) ? 'final' : 'failed';
    const message = `MCP server ${name} answered: ${hide(error.message).slice(0, MAX_QUOTED)}`;
    return new McpFailure('MCP_TOOL_INVOCATION_FAILED', fate, message);
  }
  const { syscall, code } = error as NodeJS.ErrnoException;
  return syscall?.startsWith('spawn')
    ? transport('unsent', `could not be started (${code}). Check its command and cwd.`)
    : transport('in_doubt', 'was cut off before it answered.');
}
