import { isJsonObject, type Json, parseJson } from '../../aggregates/json.ts';
import type { HttpTarget } from './target.ts';

/** The longest that a timer can be set for. Each request has a deadline of its own, which ends its exchange. */
export const NEVER_MS = 2 ** 31 - 1;

/** The `data` of the error that stands in for an answer which can no longer come. */
export const CUT_OFF = 'refold:cut-off';

const EVENT_ID = /(^|\n)id:/;

const cutOffEvent = (id: Json): Uint8Array =>
  Buffer.from(
    `\n\ndata: ${JSON.stringify({ jsonrpc: '2.0', id, error: { code: 0, message: '', data: CUT_OFF } })}\n\n`,
  );

/** The HTTP exchanges of one session. The SDK neither ends a cancelled request's, nor fails one whose stream breaks. */
export class Exchanges {
  /** With the id of its request, if it has one. */
  private readonly open = new Map<AbortController, Json | undefined>();

  /** `lost` is told when a broken stream cannot be taken up again. */
  constructor(
    private readonly target: HttpTarget,
    private readonly lost: () => void,
  ) {}

  readonly fetch = async (url: string | URL, init: RequestInit = {}): Promise<Response> => {
    init.signal?.throwIfAborted();
    const sent = typeof init.body === 'string' ? parseJson(init.body) : undefined;
    const { id, method, params } = isJsonObject(sent) ? sent : {};
    const requestId = method === undefined ? undefined : id;
    if (method === 'notifications/cancelled' && isJsonObject(params)) {
      for (const [exchange, of] of this.open) if (of === params.requestId) exchange.abort();
    }
    const headers = new Headers(init.headers);
    const resumes = headers.has('last-event-id');
    // For a server that traces only HTTP.
    const { traceparent } = isJsonObject(params) && isJsonObject(params._meta) ? params._meta : {};
    if (typeof traceparent === 'string') headers.set('traceparent', traceparent);
    const exchange = new AbortController();
    this.open.set(exchange, requestId);
    try {
      const response = await this.target.fetch(url, {
        ...init,
        headers,
        signal: exchange.signal,
        streamed: true,
        // A handshake or a listing always asks, since it is how a server is checked and found again.
        breaker: method === 'tools/call' && `mcp ${this.target.url}`,
        redirect: 'manual',
        timeoutMs: requestId === undefined ? undefined : NEVER_MS,
      });
      if (resumes && response.status >= 400) this.lost();
      return this.watched(response, exchange);
    } catch (error) {
      this.open.delete(exchange);
      if (resumes) this.lost();
      throw error;
    }
  };

  close(): void {
    for (const exchange of this.open.keys()) exchange.abort();
  }

  private watched(response: Response, exchange: AbortController): Response {
    const requestId = this.open.get(exchange);
    const reader = response.body?.getReader();
    const forget = (): void => void this.open.delete(exchange);
    if (!reader) {
      forget();
      return response;
    }
    const isEvents = /^text\/event-stream/i.test(response.headers.get('content-type') ?? '');
    // A stream whose events have ids is taken up again by the SDK.
    let isOnlyChance = isEvents && requestId !== undefined && this.target.type === 'http';
    const body = new ReadableStream<Uint8Array>({
      async pull(stream) {
        const { value, error } = await reader.read().then(
          ({ value }) => ({ value, error: undefined }),
          (error: unknown) => ({ value: undefined, error }),
        );
        if (value) {
          isOnlyChance &&= !EVENT_ID.test(Buffer.from(value).toString('latin1'));
          return stream.enqueue(value);
        }
        forget();
        // After the real answer, or a cancel, the SDK ignores this one.
        if (requestId !== undefined && isOnlyChance) stream.enqueue(cutOffEvent(requestId));
        else if (error) return stream.error(error);
        stream.close();
      },
      cancel() {
        forget();
        return reader.cancel();
      },
    });
    return new Response(body, response);
  }
}
