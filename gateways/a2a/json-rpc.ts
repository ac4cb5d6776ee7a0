import { Extensions, formatSSEEvent, HTTP_EXTENSION_HEADER } from '@a2a-js/sdk';
import { LEGACY_HTTP_EXTENSION_HEADER } from '@a2a-js/sdk/compat/v0_3';
import { LegacyJsonRpcTransportHandler } from '@a2a-js/sdk/compat/v0_3/server';
import { A2A_ERROR_CODE } from '@a2a-js/sdk/errors';
import { JsonRpcTransportHandler, ServerCallContext } from '@a2a-js/sdk/server';
import { isJsonObject, type JsonObject } from '../../aggregates/json.ts';
import type { Call } from './call.ts';
import { requestHandler, userOf } from './request-handler.ts';
import { LEGACY_VERSION } from './version.ts';

// The SDK's express handler for this binding prints every refused stream to the console, so only its dispatch is used.

type Reply = { result?: unknown; error?: unknown };

const CURRENT = {
  transport: new JsonRpcTransportHandler(requestHandler),
  describe: JsonRpcTransportHandler.mapToJSONRPCError,
  extensionHeader: HTTP_EXTENSION_HEADER,
};

const LEGACY = {
  transport: new LegacyJsonRpcTransportHandler(requestHandler),
  describe: LegacyJsonRpcTransportHandler.mapToLegacyJSONRPCError,
  extensionHeader: LEGACY_HTTP_EXTENSION_HEADER,
};

const UNREADABLE = { code: A2A_ERROR_CODE.INVALID_PARAMS, message: 'The params do not fit the method.' };

/** In 0.3 the last event of a stream says so, which the SDK forgets for a task that asks. */
function markFinal(reply: Reply): Reply {
  const event = reply.result as { kind?: string; status?: { state: unknown } };
  const asks = event.kind === 'status-update' && event.status?.state === 'input-required';
  return asks ? { ...reply, result: { ...event, final: true } } : reply;
}

/** Servers of 0.3 wait unless they are told not to. The SDK waits only if it is told to. */
function withDefaults(request: JsonObject): JsonObject {
  const params = isJsonObject(request.params) ? request.params : {};
  const { configuration } = params;
  if (!isJsonObject(configuration)) return { ...request, params };
  return {
    ...request,
    params: { ...params, configuration: { ...configuration, blocking: configuration.blocking ?? true } },
  };
}

export async function serveJsonRpc(call: Call): Promise<void> {
  const { res, version } = call;
  const { req } = res;
  const { transport, describe, extensionHeader } = version === LEGACY_VERSION ? LEGACY : CURRENT;
  const context = new ServerCallContext({
    user: userOf(call),
    requestedVersion: version,
    requestedExtensions: Extensions.parseServiceParameter(req.get(extensionHeader) ?? req.get(HTTP_EXTENSION_HEADER)),
  });
  const nameExtensions = (): void => {
    if (context.activatedExtensions && !res.headersSent) res.set(extensionHeader, context.activatedExtensions);
  };
  const answer = (reply: Reply): void => {
    if (res.headersSent) return;
    nameExtensions();
    // Refold's own failures have been answered, so this is the SDK tripping over the params.
    const hasTripped = isJsonObject(reply.error) && reply.error.code === A2A_ERROR_CODE.INTERNAL_ERROR;
    res.json(hasTripped ? { ...reply, error: UNREADABLE } : reply);
  };

  const replies: Reply | AsyncIterable<Reply> = await transport.handle(withDefaults(req.body), context);
  if (!(Symbol.asyncIterator in replies)) return answer(replies);
  try {
    for await (const reply of replies) {
      nameExtensions();
      res.write(formatSSEEvent(markFinal(reply)));
    }
  } catch (error) {
    const reply = { jsonrpc: '2.0', id: req.body.id ?? null, error: describe(error) };
    answer(reply);
  }
}
