import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { Request, Response } from 'express';
import { parseTraceparent } from '../../aggregates/trace-context.ts';
import { callerOf } from '../http/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { joinTrace, traceContextOf } from '../http/envelope.ts';
import { createMcpServer, type Sender } from './server.ts';
import { Sessions } from './sessions.ts';

const NO_SESSION = { code: -32_001, message: 'Session not found. Connect again.' };
const NOT_OFFERED = {
  code: -32_000,
  message: 'Send MCP messages with POST. The older HTTP+SSE transport is at /mcp/sse.',
};

const fail = (res: Response, status: number, error: object): void =>
  void res.status(status).json({ jsonrpc: '2.0', error, id: null });

/** The SDK hands `req.auth` on to the request's handler. */
function withSender(req: Request, res: Response): Request {
  const principal = callerOf(res);
  const traceparent = req.body?.params?._meta?.traceparent;
  const trace = parseTraceparent(traceparent) ? joinTrace(res, { traceparent }) : traceContextOf(res);
  const sender: Sender = { principal, ...trace };
  return Object.assign(req, { auth: { token: '', clientId: principal.id, scopes: principal.scopes, extra: sender } });
}

/** Streamable HTTP, and the older HTTP+SSE. Each method takes a request whose caller is known. */
export class HttpTransports {
  private readonly streamable: Sessions<StreamableHTTPServerTransport>;
  private readonly legacy: Sessions<SSEServerTransport>;

  constructor(private readonly dependencies: Dependencies) {
    this.streamable = new Sessions(dependencies.closing);
    this.legacy = new Sessions(dependencies.closing);
  }

  async post(req: Request, res: Response): Promise<void> {
    const id = req.get('mcp-session-id');
    const found = id === undefined ? 'unknown' : this.streamable.find(id, callerOf(res));
    if (found === 'ended') return fail(res, 404, NO_SESSION);
    const { method, params } = req.body ?? {};
    const open = (): Promise<StreamableHTTPServerTransport> =>
      method === 'initialize' ? this.openSession(res) : this.openForOneRequest(res);
    const transport = found === 'unknown' ? await open() : found;
    await transport.handleRequest(withSender(req, res), res, req.body);
    // A cancelled request is never answered, so nothing else would end its stream.
    if (method === 'notifications/cancelled') transport.closeSSEStream(params?.requestId);
  }

  async delete(req: Request, res: Response): Promise<void> {
    const id = req.get('mcp-session-id') ?? '';
    if (typeof this.streamable.find(id, callerOf(res)) === 'string') return fail(res, 404, NO_SESSION);
    this.streamable.end(id);
    res.status(200).end();
  }

  /** Nothing is sent outside a call. A client of the older transport is told from a newer one by its headers. */
  async get(req: Request, res: Response): Promise<void> {
    const isLegacy = !req.get('mcp-session-id') && req.get('accept') === 'text/event-stream';
    return isLegacy ? this.openLegacy(req, res) : fail(res.set('Allow', 'POST, DELETE'), 405, NOT_OFFERED);
  }

  async openLegacy(req: Request, res: Response): Promise<void> {
    const { context, keepAliveMs } = this.dependencies;
    const transport = new SSEServerTransport(`${req.baseUrl}/messages`, res.set('X-Accel-Buffering', 'no'));
    const keepAlive = (): (() => void) =>
      context.timers.after(keepAliveMs, () => {
        if (!res.writableEnded) res.write(': keep-alive\n\n');
        stopKeepAlive = keepAlive();
      });
    let stopKeepAlive = keepAlive();
    this.legacy.add(transport.sessionId, callerOf(res), transport);
    this.whenClosed(res, () => {
      stopKeepAlive();
      this.legacy.end(transport.sessionId);
    });
    await this.connect(transport);
  }

  async postLegacy(req: Request, res: Response): Promise<void> {
    const transport = this.legacy.find(String(req.query.sessionId), callerOf(res));
    if (typeof transport === 'string') return fail(res, 404, NO_SESSION);
    await transport.handlePostMessage(withSender(req, res), res, req.body);
  }

  /** The client may have gone while its token was checked. */
  private whenClosed(res: Response, callback: () => void): void {
    if (res.closed) callback();
    else res.on('close', callback);
  }

  private async connect<Kind extends Transport>(transport: Kind): Promise<Kind> {
    await createMcpServer(this.dependencies, ({ authInfo }) => authInfo?.extra as Sender).connect(transport);
    return transport;
  }

  /** Elicitation and cancellation need a session. */
  private openSession(res: Response): Promise<StreamableHTTPServerTransport> {
    const { context, keepAliveMs } = this.dependencies;
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      keepAliveMs,
      sessionIdGenerator: () => context.ids.uuid(),
      onsessioninitialized: (id) => this.streamable.add(id, callerOf(res), transport),
    });
    return this.connect(transport);
  }

  /** Also for a session of another process, or from before a restart: few clients would open a new one by themselves. */
  private openForOneRequest(res: Response): Promise<StreamableHTTPServerTransport> {
    const { closing, keepAliveMs } = this.dependencies;
    const transport = new StreamableHTTPServerTransport({ keepAliveMs });
    const close = (): void => {
      closing.removeEventListener('abort', close);
      void transport.close();
    };
    closing.addEventListener('abort', close);
    this.whenClosed(res, close);
    return this.connect(transport);
  }
}
