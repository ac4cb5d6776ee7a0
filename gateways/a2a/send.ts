import { type Message, Role, type SendMessageRequest } from '@a2a-js/sdk';
import { ContentTypeNotSupportedError } from '@a2a-js/sdk/errors';
import { z } from 'zod';
import { ChosenId, MessageId } from '../../aggregates/identifiers.ts';
import { invalid, ok, problemsOf, type Result } from '../../aggregates/refusal.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { isTraceId } from '../../aggregates/trace-context.ts';
import { findTask } from '../../commands/tasks/caller.ts';
import { MAX_REFERENCES } from '../../commands/tasks/references.ts';
import { startTask } from '../../commands/tasks/start-task.ts';
import { joinTrace, traceContextOf } from '../http/envelope.ts';
import { answerTask } from './answer.ts';
import type { Call } from './call.ts';
import { orThrow } from './errors.ts';
import { carriedBy, EXTENSION, Hop } from './extension.ts';
import { essenceOf } from './files.ts';
import { digestOfParts, inputOf } from './parts.ts';
import { preparePush } from './push/configs.ts';
import { idsOf } from './task-view.ts';

const Sent = z.object({
  messageId: MessageId,
  role: z.literal(Role.ROLE_USER, "must be the user's"),
  contextId: z.literal('').or(ChosenId),
  referenceTaskIds: z.array(MessageId).max(MAX_REFERENCES).optional(),
  parts: z.array(z.object({ content: z.object({}, 'is missing') })).min(1),
});

const GIVES = /^(text(\/(plain|markdown|\*))?|application\/(json|\*)|\*\/\*)$/;

function checkOutputModes(accepted: readonly string[] = []): void {
  if (accepted.length === 0 || accepted.some((mode) => GIVES.test(essenceOf(mode)))) return;
  throw new ContentTypeNotSupportedError('acceptedOutputModes must allow text/plain or application/json.');
}

function open(call: Call, message: Message, waits: boolean): Promise<Result<Run>> | Result<never> {
  const hop = Hop.safeParse(carriedBy(message) ?? {});
  if (!hop.success) return invalid(...problemsOf(hop.error, 'message', 'metadata', EXTENSION));
  const { sourceAgentCode, capabilityCode, parentRunId, delegationId, traceId, onBehalfOf } = hop.data;
  const { dependencies, caller, agentCode, res } = call;
  const source = sourceAgentCode ?? caller.peer?.agentCode;
  if (caller.peer && source !== caller.peer.agentCode) {
    return invalid({ field: 'sourceAgentCode', reason: 'must be the agent that signed the request' });
  }
  const named = hop.data.chain ?? [];
  const chain = source === undefined || named.at(-1) === source ? named : [...named, source];
  return startTask(dependencies.context, caller, {
    agentCode,
    messageId: message.messageId,
    taskId: message.taskId || undefined,
    contextId: message.contextId || undefined,
    referenceTaskIds: message.referenceTaskIds?.length ? message.referenceTaskIds : undefined,
    capabilityCode,
    ...(isTraceId(traceId) ? joinTrace(res, { traceId }) : traceContextOf(res)),
    delegatedBy: chain.length > 0 ? { chain, runId: parentRunId, delegationId } : undefined,
    onBehalfOf,
    waits,
    contentDigest: digestOfParts(message.parts),
    readInput: ({ definition }) => inputOf(call, definition, message.parts),
  });
}

async function deliver(call: Call, message: Message, waits: boolean): Promise<Result<Run>> {
  const { taskId, contextId, messageId } = message;
  if (!taskId) return open(call, message, waits);
  const task = await findTask(call.dependencies.context, call.caller, call.agentCode, taskId);
  if (!task.ok) {
    const mayChoose = call.caller.peer && carriedBy(message) !== undefined && ChosenId.safeParse(taskId).success;
    return mayChoose && !('answers' in Object(carriedBy(message))) ? open(call, message, waits) : task;
  }
  const { origin } = task.value;
  if (contextId && contextId !== idsOf(task.value).contextId) {
    return invalid({ field: 'message.contextId', reason: `is not the context of task ${taskId}` });
  }
  return origin.messageId === messageId
    ? open(call, { ...message, contextId: origin.threadId ?? '' }, waits)
    : answerTask(call, task.value, message);
}

function checked(message: Message | undefined): Result<Message> {
  const { error } = Sent.safeParse(message);
  return error ? invalid(...problemsOf(error, 'message')) : ok(message as Message);
}

/** Starts a task, finds it again or answers it. Resolves once that is durable. */
export async function receive(call: Call, request: SendMessageRequest, waits: boolean): Promise<Run> {
  const message = orThrow(checked(request.message));
  checkOutputModes(request.configuration?.acceptedOutputModes);
  const pushConfig = request.configuration?.taskPushNotificationConfig;
  const startPushing = pushConfig && preparePush(call, pushConfig, message);
  const run = orThrow(await deliver(call, message, waits));
  await startPushing?.(run);
  return run;
}
