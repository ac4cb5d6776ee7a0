import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Question } from '../aggregates/definition/definition.ts';
import type { Json, JsonObject } from '../aggregates/json.ts';
import { type ContentPart, callsOf, type Message, textOf } from '../aggregates/message.ts';
import { PAYLOADS } from '../aggregates/run/answers.ts';
import { askerOf } from '../aggregates/run/delegating/child.ts';
import type { Failure, WaitReason } from '../aggregates/run/events.ts';
import type { PlanStep } from '../aggregates/run/plan.ts';
import {
  hasEnded,
  needsPerson,
  openWaitsOf,
  type Run,
  type RunStatus,
  shownStatus,
  stepAt,
  type Wait,
} from '../aggregates/run/state.ts';

/** A question that a run has for a person, or for its front end. */
export type Interrupt = {
  id: string;
  reason: Exclude<WaitReason, 'retry' | 'sleep' | 'delegation'>;
  message?: string;
  /** Of `input_required`: what the flow or the agent calls its question. */
  question?: Omit<Question, 'responseSchema'>;
  /** The agent that asks, where that is one to which the run has delegated. */
  askedBy?: string;
  /** The tool that is called. A flow's question has none. */
  tool?: string;
  /** The model's id for the call. A flow's node has none. */
  toolCallId?: string;
  /** What the tool will get, or what the node that asks was given. */
  input: Json;
  /** What the model sent, where the tool's schema has changed it. An edit is written in these terms. */
  proposedInput?: Json;
  /** The JSON Schema of the answer's payload. */
  responseSchema: JsonObject;
  expiresAt?: string;
  approverScope?: string;
};

export type RunView = {
  id: string;
  status: RunStatus;
  /** The agent's answer once the run has succeeded, and null until then. */
  output: Json;
  error?: Failure;
  threadId?: string;
  /** Once the agent has recorded one. */
  plan?: PlanStep[];
  /** Those that are open, in the order of their calls. */
  interrupts: Interrupt[];
};

export type MessageView = {
  id: string;
  role: 'user' | 'assistant' | 'tool';
  content: string | ContentPart[];
  reasoning?: string;
  toolCalls?: { id: string; name: string; arguments: string }[];
  toolCallId?: string;
  failed?: boolean;
};

const responseSchemas: Partial<Record<Interrupt['reason'], JsonObject>> = {};

function responseSchemaOf(reason: Interrupt['reason'], { question }: Wait): JsonObject {
  if (reason === 'input_required') return question?.responseSchema ?? {};
  responseSchemas[reason] ??= { ...z.toJSONSchema(PAYLOADS[reason], { unrepresentable: 'any' }) } as JsonObject;
  return responseSchemas[reason];
}

export function interruptView(run: Run, wait: Wait): Interrupt {
  const reason = wait.reason as Interrupt['reason'];
  const step = stepAt(run, wait.path);
  const proposed = reason === 'tool_call' && !wait.end ? step.call?.proposed : undefined;
  const { question } = wait;
  return {
    id: wait.id,
    reason,
    ...(question && { question: { name: question.name, reason: question.reason, metadata: question.metadata } }),
    ...(wait.message !== undefined && { message: wait.message }),
    ...(wait.relayed && { askedBy: askerOf(run, wait).agentCode }),
    ...(step.call && { tool: step.name }),
    ...(wait.relayed?.tool !== undefined && { tool: wait.relayed.tool }),
    ...(step.call?.id !== undefined && { toolCallId: step.call.id }),
    input: wait.input ?? null,
    ...(proposed !== undefined && !isDeepStrictEqual(proposed, wait.input) && { proposedInput: proposed }),
    responseSchema: responseSchemaOf(reason, wait),
    ...(wait.expiresAt !== undefined && { expiresAt: wait.expiresAt }),
    ...(wait.approverScope !== undefined && { approverScope: wait.approverScope }),
  };
}

export const openInterrupts = (run: Run): Interrupt[] =>
  openWaitsOf(run)
    .filter(needsPerson)
    .map((wait) => interruptView(run, wait));

/** The outcome is shown only once the run has ended, by when its thread holds the turn. */
export function runView(run: Run): RunView {
  const outcome = hasEnded(run) ? run.outcome : undefined;
  return {
    id: run.id,
    status: shownStatus(run),
    output: outcome?.output ?? null,
    ...(outcome?.error && { error: outcome.error }),
    ...(run.origin.threadId !== undefined && { threadId: run.origin.threadId }),
    ...(run.plan && { plan: run.plan }),
    interrupts: openInterrupts(run),
  };
}

export function messageView(message: Message): MessageView {
  const { id, role } = message;
  if (role === 'user') return { id, role, content: message.content };
  if (role === 'tool')
    return { id, role, content: message.content, toolCallId: message.callId, failed: message.failed };
  const view: MessageView = { id, role, content: textOf(message.parts) };
  const reasoning = textOf(message.parts, 'reasoning');
  const calls = callsOf(message.parts);
  if (reasoning) view.reasoning = reasoning;
  if (calls.length > 0)
    view.toolCalls = calls.map((call) => ({ id: call.callId, name: call.name, arguments: call.arguments }));
  return view;
}
