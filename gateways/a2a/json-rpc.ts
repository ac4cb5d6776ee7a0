import { Extensions, formatSSEEvent, HTTP_EXTENSION_HEADER } from '@a2a-js/sdk';
import { LEGACY_HTTP_EXTENSION_HEADER } from '@a2a-js/sdk/compat/v0_3';
import { LegacyJsonRpcTransportHandler } from '@a2a-js/sdk/compat/v0_3/server';
import { A2A_ERROR_CODE } from '@a2a-js/sdk/errors';
import { JsonRpcTransportHandler, ServerCallContext } from '@a2a-js/sdk/server';
import { isJsonObject, type JsonObject } from '../../aggregates/json.ts';
import type { Call } from './call.ts';
import { markFinal } from './final.ts';
import { requestHandler, userOf } from './request-handler.ts';
import { CURRENT_VERSION, LEGACY_VERSION } from './version.ts';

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

/** The methods of 0.3 have a slash and those of 1.0 none, so the likely mistake is the version. */
function unknownMethod(method: string, version: string): JsonObject {
  const named = method.includes('/') ? LEGACY_VERSION : CURRENT_VERSION;
  const advice = named === version ? 'Check its name.' : `If it is of ${named}, send "A2A-Version: ${named}".`;
  const message = `A2A ${version} has no method ${JSON.stringify(method)}. ${advice}`;
  return { code: A2A_ERROR_CODE.METHOD_NOT_FOUND, message };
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
    const code = isJsonObject(reply.error) ? reply.error.code : undefined;
    // Refold's own failures have been answered, so an internal one is the SDK tripping over the params.
    if (code === A2A_ERROR_CODE.INTERNAL_ERROR) res.json({ ...reply, error: UNREADABLE });
    else if (code !== A2A_ERROR_CODE.METHOD_NOT_FOUND) res.json(reply);
    else res.json({ ...reply, error: unknownMethod(req.body.method, version) });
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
