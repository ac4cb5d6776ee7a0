import { once } from 'node:events';
import { AgentCard, StreamResponse } from '@a2a-js/sdk';
import { A2AError } from '@a2a-js/sdk/errors';
import type { A2ARequestHandler, ServerCallContext, User } from '@a2a-js/sdk/server';
import { traceOf } from '../http/envelope.ts';
import { refusalFor } from '../http/failures.ts';
import { SseResponse } from '../http/sse.ts';
import type { Call } from './call.ts';
import { CAPABILITIES, interfacesAt } from './card.ts';
import { HttpRefusal, isJsonRpc, sendRefusal } from './errors.ts';
import { EXTENSION } from './extension.ts';
import { finalFrameOf } from './final.ts';
import { listTasks } from './list.ts';
import { cancelTask, getExtendedCard, getTask, sendMessage, streamMessage, subscribe } from './operations.ts';
import { createPushConfig, deletePushConfig, getPushConfig, listPushConfigs } from './push/configs.ts';
import type { Updates } from './updates.ts';
import { LEGACY_VERSION } from './version.ts';

type Operation<Request, Response> = (call: Call, request: Request) => Promise<Response>;
type Calling = User & { call: Call };

/** The user is all of a request that the SDK hands on. */
export const userOf = (call: Call): Calling => ({ isAuthenticated: true, userName: call.caller.principal.id, call });

const callIn = ({ user }: ServerCallContext): Call => (user as Calling).call;

function logFailure({ dependencies, res, agentCode }: Call, error: unknown): void {
  dependencies.logger.error({ err: error, traceId: traceOf(res), agentCode }, 'An A2A request failed.');
}

/** The SDK would show a client any error's message, and knows only A2A's statuses. So the rest are answered here. */
const guarded =
  <Request, Response>(operation: Operation<Request, Response>) =>
  async (request: Request, context: ServerCallContext): Promise<Response> => {
    const call = callIn(context);
    if (context.requestedExtensions?.includes(EXTENSION)) context.addActivatedExtension(EXTENSION);
    try {
      return await operation(call, request);
    } catch (error) {
      if (error instanceof A2AError) throw error;
      if (!(error instanceof HttpRefusal)) logFailure(call, error);
      sendRefusal(call.res, error instanceof HttpRefusal ? error.refusal : refusalFor(error));
      throw new A2AError('The request has been answered.');
    }
  };

/** The SDK writes the frames. This adds keep-alives, and waits for a slow client. */
const streamed = <Request>(operation: Operation<Request, Updates>) =>
  async function* (request: Request, context: ServerCallContext): AsyncGenerator<StreamResponse, void, undefined> {
    const updates = await guarded(operation)(request, context);
    const call = callIn(context);
    const { res, signal, dependencies } = call;
    const stream = new SseResponse(res, dependencies.context.timers, dependencies.keepAliveMs, dependencies.closing);
    const isLegacyRest = call.version === LEGACY_VERSION && !isJsonRpc(res.req);
    let isWhole = false;
    try {
      let next = await updates.next();
      for (; !next.done; next = await updates.next()) {
        const ownFrame = isLegacyRest ? finalFrameOf(next.value) : undefined;
        if (ownFrame) res.write(ownFrame);
        else yield StreamResponse.fromJSON(next.value);
        if (res.writableNeedDrain) await once(res, 'drain', { signal });
      }
      isWhole = next.value;
    } catch (error) {
      if (!signal.aborted) logFailure(call, error);
    } finally {
      await updates.return(false);
      // Cut, so that the client cannot take half a stream for a whole one.
      if (isWhole) stream.finish('');
      else stream.drop();
    }
  };

/** The SDK asks for a card only to learn the versions and capabilities, which all agents share. */
const COMMON_CARD = AgentCard.fromJSON({ supportedInterfaces: interfacesAt(''), capabilities: CAPABILITIES });

export const requestHandler: A2ARequestHandler = {
  getAgentCard: async () => COMMON_CARD,
  getAuthenticatedExtendedAgentCard: guarded(getExtendedCard),
  sendMessage: guarded(sendMessage),
  sendMessageStream: streamed(streamMessage),
  getTask: guarded(getTask),
  listTasks: guarded(listTasks),
  cancelTask: guarded(cancelTask),
  resubscribe: streamed(subscribe),
  createTaskPushNotificationConfig: guarded(createPushConfig),
  getTaskPushNotificationConfig: guarded(getPushConfig),
  listTaskPushNotificationConfigs: guarded(listPushConfigs),
  deleteTaskPushNotificationConfig: guarded(deletePushConfig),
};
