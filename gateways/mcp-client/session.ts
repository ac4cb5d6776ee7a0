import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import { STDIO_DEFAULT_MAX_BUFFER_SIZE } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { type ClientRequest, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import type { z } from 'zod';
import type { Limits } from '../../aggregates/limits.ts';
import type { Timers } from '../../commands/ports.ts';
import { Exchanges, NEVER_MS } from './exchanges.ts';
import { McpFailure } from './failure.ts';
import { failureOf, isUnknownSession } from './faults.ts';
import type { Target } from './target.ts';

const KEPT_OF_STDERR = 2000;
const FAREWELL_MS = 500;
/** Servers send a result twice, as text and structured. One somewhat past the limit must fail only its own call. */
const RESULTS_PER_MESSAGE = 3;

/** One connection, from the handshake to its end. This module loads the SDK, so it is imported on first use. */
export class Session {
  /** It takes no more requests. */
  isSpent = false;
  /** The server no longer knows it, and has turned away whatever was sent since. */
  isForgotten = false;
  /** The end of what a spawned server has written to its standard error. */
  stderr = '';
  private isClosed = false;
  private hasOverflowed = false;
  private pending = 0;
  private closing: Promise<void> | undefined;
  private readonly client = new Client({ name: 'refold', version: '1' });
  private readonly exchanges: Exchanges | undefined;
  private readonly transport: Transport;
  private readonly timers: Timers;

  constructor(
    private readonly target: Target,
    { timers, limits }: { timers: Timers; limits: Limits },
    private readonly on: { toolsChanged(): void; closed(): void; exited(): void },
  ) {
    this.timers = timers;
    if (target.type === 'stdio') {
      const { command, args, env, cwd } = target;
      const maxBufferSize = Math.max(limits.toolResultBytes * RESULTS_PER_MESSAGE, STDIO_DEFAULT_MAX_BUFFER_SIZE);
      const transport = new StdioClientTransport({ command, args, env, cwd, maxBufferSize, stderr: 'pipe' });
      transport.stderr?.on('data', (chunk: Buffer) => {
        this.stderr = target.hide(this.stderr + chunk).slice(-KEPT_OF_STDERR);
      });
      this.transport = transport;
    } else {
      this.exchanges = new Exchanges(target, () => void this.close());
      const Http = target.type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
      const options = { fetch: this.exchanges.fetch, requestInit: { headers: target.headers } };
      this.transport = new Http(new URL(target.url), options);
    }
    this.client.setNotificationHandler(ToolListChangedNotificationSchema, on.toolsChanged);
    this.client.onclose = () => {
      this.isClosed = true;
      if (target.type === 'stdio' && !this.isSpent && this.client.getServerVersion()) on.exited();
      void this.close();
    };
    this.client.onerror = (error) => {
      this.hasOverflowed ||= error.message.startsWith('ReadBuffer exceeded');
      // The older transport would reconnect to a session that has had no handshake.
      if (error instanceof SseError || this.hasOverflowed) void this.close();
    };
  }

  async open(signal: AbortSignal): Promise<void> {
    // Not every step of the handshake heeds a signal.
    const givenUp = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    try {
      await Promise.race([this.client.connect(this.transport, { timeout: NEVER_MS }), givenUp]);
    } catch (error) {
      const failure = failureOf(error, this.target, this.isClosed);
      void this.close();
      throw failure;
    }
  }

  /** Rejects with an `McpFailure`, or with the reason of the signal. */
  async request<Answer>(
    request: ClientRequest,
    schema: z.ZodType<Answer>,
    { signal, onprogress }: RequestOptions & { signal: AbortSignal },
  ): Promise<Answer> {
    signal.throwIfAborted();
    if (this.isClosed)
      throw new McpFailure('MCP_TRANSPORT_FAILED', 'unsent', `MCP server ${this.target.name} has gone.`);
    // The SDK never stops listening to a signal, and would cancel a request that has long been answered.
    const own = new AbortController();
    const passOn = (): void => own.abort(signal.reason);
    signal.addEventListener('abort', passOn);
    this.pending += 1;
    try {
      return await this.client.request(request, schema, { signal: own.signal, onprogress, timeout: NEVER_MS });
    } catch (error) {
      signal.throwIfAborted();
      if (this.hasOverflowed) {
        const why = 'sent an answer far past LIMIT_TOOL_RESULT_BYTES, and was stopped. Ask it for less.';
        throw new McpFailure('MCP_TRANSPORT_FAILED', 'in_doubt', `MCP server ${this.target.name} ${why}`);
      }
      const failure = failureOf(error, this.target, this.isClosed);
      if (!isUnknownSession(error) || this.transport.sessionId === undefined) throw failure;
      this.isSpent = this.isForgotten = true;
      throw new McpFailure(failure.code, 'unsent', failure.message);
    } finally {
      signal.removeEventListener('abort', passOn);
      this.pending -= 1;
      if (this.isSpent && this.pending === 0) void this.close();
    }
  }

  /** Fails the requests that are under way, and ends a spawned server. */
  close(): Promise<void> {
    this.isSpent = true;
    // Closing the client calls back here at once.
    this.closing ??= Promise.resolve().then(() => this.end());
    return this.closing;
  }

  private async end(): Promise<void> {
    if (this.transport instanceof StreamableHTTPClientTransport && !this.isForgotten && !this.isClosed) {
      const cancelTimer = this.timers.after(FAREWELL_MS, () => this.exchanges?.close());
      await this.transport.terminateSession().catch(() => undefined);
      cancelTimer();
    }
    await this.transport.close();
    this.exchanges?.close();
    this.on.closed();
  }
}
