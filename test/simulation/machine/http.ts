import { IncomingMessage, type RequestListener, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { PassThrough } from 'node:stream';

export type Request = { method: string; path: string; headers: Record<string, string>; body: string };
export type Answer = { status: number; contentType: string; body: string };

/** Hands a request to real routes, with no socket. The answer must be sent in one piece. */
export function serve(routes: RequestListener, request: Request, onAnswer: (answer: Answer) => void): void {
  const { method, path, headers, body } = request;
  const req = new IncomingMessage(new PassThrough() as unknown as Socket);
  const length = body ? { 'content-length': String(Buffer.byteLength(body)) } : {};
  Object.assign(req, { method, url: path, headers: { host: 'refold', ...headers, ...length }, complete: true });
  if (body) req.push(body);
  req.push(null);
  const res = new ServerResponse(req);
  res.end = ((text: string | Buffer = '') => {
    res.writeHead(res.statusCode);
    res.finished = true;
    onAnswer({ status: res.statusCode, contentType: String(res.getHeader('content-type')), body: String(text) });
    res.emit('finish');
    res.emit('close');
    return res;
  }) as typeof res.end;
  routes(req, res);
}
