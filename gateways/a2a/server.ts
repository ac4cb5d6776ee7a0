import { RequestMalformedError } from '@a2a-js/sdk/errors';
import { restHandler } from '@a2a-js/sdk/server/express';
import type { Request, RequestHandler, Response } from 'express';
import type { Dependencies } from '../http/dependencies.ts';
import { traceOf } from '../http/envelope.ts';
import { refusalFor } from '../http/failures.ts';
import { createAdmission } from './admission.ts';
import type { Call } from './call.ts';
import { isJsonRpc, sendBadRequest, sendRefusal } from './errors.ts';
import { serveJsonRpc } from './json-rpc.ts';
import { parseRequest } from './parse-request.ts';
import { limitCall } from './rate.ts';
import { requestHandler, userOf } from './request-handler.ts';
import { CURRENT_VERSION, VERSION_HEADER, versionOf } from './version.ts';

function signalOf(res: Response, closing: AbortSignal): AbortSignal {
  const gone = new AbortController();
  const leave = (): void => {
    closing.removeEventListener('abort', leave);
    // Aborting builds an exception, which a finished request can do without.
    if (!res.writableEnded) gone.abort();
  };
  res.on('close', leave);
  closing.addEventListener('abort', leave);
  if (closing.aborted || res.destroyed) leave();
  return gone.signal;
}

/** Everything under an agent's path except its card. */
export function createServer(dependencies: Dependencies): RequestHandler {
  const { context, closing, logger } = dependencies;
  const admit = createAdmission(dependencies);
  const calls = new WeakMap<Request, Call>();
  const serveRest = restHandler({
    requestHandler,
    userBuilder: async (req) => userOf(calls.get(req) as Call),
    legacyCompat: { enabled: true },
  });

  async function serve(req: Request, res: Response): Promise<void> {
    const caller = await admit(req, res);
    if (!caller.ok) return sendRefusal(res, (await limitCall(dependencies, req)) ?? caller.refusal);
    const fault = parseRequest(req, context.limits.jsonDepth);
    const tooMany = await limitCall(dependencies, req, caller.value);
    if (tooMany) return sendRefusal(res, tooMany);
    if (fault) return sendBadRequest(res, fault.error, fault.code);

    const agentCode = String(req.params.agent_code);
    // The paths of 1.0 speak 1.0 whatever the header says, and so must the pushes that are asked for there.
    const version = isJsonRpc(req) || req.path.startsWith('/v1/') ? versionOf(req) : CURRENT_VERSION;
    const call = { dependencies, agentCode, caller: caller.value, version, res, signal: signalOf(res, closing) };
    if (isJsonRpc(req)) return serveJsonRpc(call);
    calls.set(req, call);
    req.headers[VERSION_HEADER] = version;
    // The SDK would refuse a type that stands on a request without a body.
    delete req.headers['content-type'];
    serveRest(req, res, (error?: unknown) => {
      if (error) return sendBadRequest(res, new RequestMalformedError('The path is not valid percent-encoded UTF-8.'));
      const message = `A2A ${version} has no operation ${req.method} ${req.path}. Check the method and the path.`;
      sendRefusal(res, { code: 'ROUTE_NOT_FOUND', message });
    });
  }

  return (req, res) =>
    serve(req, res).catch((error: unknown) => {
      logger.error({ err: error, traceId: traceOf(res) }, 'An A2A request failed.');
      if (res.headersSent) res.destroy();
      else sendRefusal(res, refusalFor(error));
    });
}
