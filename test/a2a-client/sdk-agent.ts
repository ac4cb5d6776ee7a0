import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { createLegacyAwarePushNotificationSender } from '@a2a-js/sdk/compat/v0_3/server';
import {
  AgentEvent,
  DefaultRequestHandler,
  InMemoryPushNotificationStore,
  InMemoryTaskStore,
} from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { onTestFinished, vi } from 'vitest';

/** An express app on loopback, for the length of the test. */
export async function site() {
  const app = express();
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { app, url: `http://127.0.0.1:${server.address().port}` };
}

const agentSays = (parts, ids = {}) => ({ messageId: randomUUID(), role: 'ROLE_AGENT', parts, ...ids });

/** One message to the agent, with the ways to react to it. */
function turnOf({ taskId, contextId, userMessage, task }, bus) {
  const ids = { taskId, contextId };
  let hasBegun = false;
  const status = (state, text = undefined) => {
    const opening = task ?? Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_SUBMITTED' } });
    if (!hasBegun) bus.publish(AgentEvent.task(opening));
    hasBegun = true;
    if (!state) return;
    const message = text && agentSays([{ text }], ids);
    const update = { ...ids, status: { state: `TASK_STATE_${state}`, message, timestamp: new Date().toISOString() } };
    bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(update)));
  };
  const message = Message.toJSON(userMessage);
  return {
    ...ids,
    message,
    text: message.parts[0].text,
    status,
    reply: (...parts) => bus.publish(AgentEvent.message(Message.fromJSON(agentSays(parts)))),
    complete(...artifacts) {
      status('WORKING');
      for (const parts of artifacts) {
        const update = { ...ids, artifact: { artifactId: randomUUID(), parts } };
        bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)));
      }
      status('COMPLETED');
    },
  };
}

/** Leaves the task at work until the test ends it, through `turns`. */
export function works(turn) {
  turn.status('WORKING');
  return new Promise(() => {});
}

/**
 * An agent made of the official SDK alone, in one binding and version. `intercept` is express middleware before its
 * routes, and `card` changes what its card says.
 */
export async function sdkAgent(act, options = {}) {
  const { binding = 'JSONRPC', version = '1.0', push = false, intercept = (_req, _res, next) => next() } = options;
  const { app, url } = await site();
  const quiet = ['info', 'error'].map((level) => vi.spyOn(console, level).mockImplementation(() => {}));
  onTestFinished(() => {
    for (const spy of quiet) spy.mockRestore();
  });
  const about = {
    name: 'Peer',
    description: 'A peer.',
    version: '1',
    capabilities: { pushNotifications: push },
    defaultInputModes: ['text/plain', 'application/json'],
    defaultOutputModes: ['text/plain'],
    skills: [],
  };
  const supportedInterfaces = [{ url: `${url}/a2a`, protocolBinding: binding, protocolVersion: version }];
  const card = AgentCard.fromJSON({ ...about, supportedInterfaces, ...options.card });
  const peer = { url, turns: [], cancelled: [], requests: [] };
  const executor = {
    async execute(context, bus) {
      const turn = turnOf(context, bus);
      peer.turns.push(turn);
      await act(turn);
    },
    async cancelTask(taskId) {
      peer.cancelled.push(taskId);
      peer.turns.findLast((turn) => turn.taskId === taskId).status('CANCELED');
    },
  };
  const configs = new InMemoryPushNotificationStore();
  const sender = createLegacyAwarePushNotificationSender(configs);
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor, undefined, configs, sender);
  const legacyCompat = { enabled: version === '0.3' };
  const handler = binding === 'JSONRPC' ? jsonRpcHandler : restHandler;
  app.use(express.json(), (req, res, next) => {
    peer.requests.push(req);
    intercept(req, res, next);
  });
  app.use(
    '/.well-known/agent-card.json',
    // A peer that knows only 0.3 gives that card to everyone.
    (req, _res, next) => {
      req.headers['a2a-version'] = version;
      next();
    },
    agentCardHandler({ agentCardProvider: requestHandler, legacyCompat }),
  );
  app.use('/a2a', handler({ requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat }));
  return peer;
}

/** The JSON-RPC requests of one method that a peer has had. */
export const callsOf = ({ requests }, method) => requests.filter(({ body }) => body?.method === method);
