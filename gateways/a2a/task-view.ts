import { z } from 'zod';
import { isConversation, openingMessages } from '../../aggregates/input.ts';
import { asText, isJsonObject, type Json } from '../../aggregates/json.ts';
import { type ContentPart, textOf } from '../../aggregates/message.ts';
import { needsPerson, type Run, type RunStatus, shownStatus, type Wait } from '../../aggregates/run/state.ts';
import { type Interrupt, interruptView, openInterrupts } from '../../projections/views.ts';
import { carrying, type TaskQuestion } from './extension.ts';
import type { TaskIds, WireArtifact, WireMessage, WirePart, WireState, WireStatus, WireTask } from './wire.ts';

const STATE_OF: Record<RunStatus, WireState> = {
  queued: 'TASK_STATE_WORKING',
  running: 'TASK_STATE_WORKING',
  waiting_external: 'TASK_STATE_WORKING',
  waiting_input: 'TASK_STATE_INPUT_REQUIRED',
  success: 'TASK_STATE_COMPLETED',
  failed: 'TASK_STATE_FAILED',
  cancelled: 'TASK_STATE_CANCELED',
};

/** A run is queued again after each wait, but a task never goes back to submitted. */
export const stateOf = (run: Run): WireState =>
  run.status === 'queued' && run.startedAt === undefined ? 'TASK_STATE_SUBMITTED' : STATE_OF[shownStatus(run)];

export const idsOf = ({ id, origin }: Run): TaskIds => ({ taskId: id, contextId: origin.threadId ?? id });

/** A data part cannot hold null. */
const partOf = (value: Json): WirePart =>
  typeof value === 'string' || value === null ? { text: asText(value) } : { data: value };

const ABOUT_FILE = { mediaType: z.string().min(1), filename: z.string().min(1).optional() };

/** The shape in which a flow gets another agent's file, so that it can pass one on. */
const OutputFile = z.union([
  z.strictObject({ url: z.string().regex(/^https?:\/\//), ...ABOUT_FILE }),
  z.strictObject({ raw: z.base64().min(1), ...ABOUT_FILE }),
]);

const resultPartOf = (value: Json): WirePart =>
  (isJsonObject(value) && 'mediaType' in value && OutputFile.safeParse(value).data) || partOf(value);

export const resultArtifact = (value: Json): WireArtifact => ({
  artifactId: 'result',
  name: 'result',
  parts: [resultPartOf(value)],
});

export const agentMessage = (run: Run, messageId: string, text: string): WireMessage => ({
  ...idsOf(run),
  messageId,
  role: 'ROLE_AGENT',
  parts: [{ text }],
});

function inWords({ reason, message, tool, input, question }: Interrupt): string {
  const call = `${tool} with ${JSON.stringify(input)}`;
  if (reason === 'input_required') return message ?? question?.reason ?? 'More input is needed.';
  const asked =
    reason === 'tool_call'
      ? `May I call ${call}? Reply "approve" or "deny".`
      : reason === 'frontend_tool'
        ? `Run ${call}, and send its result as data.`
        : `Nobody knows whether the call of ${call} took effect. Reply "done", "failed" or "retry".`;
  return message === undefined ? asked : `${message}\n${asked}`;
}

const questionOf = ({ toolCallId: _call, proposedInput: _proposed, reason, ...rest }: Interrupt): TaskQuestion => ({
  ...rest,
  reason: reason === 'frontend_tool' ? 'input_required' : reason,
});

/** The words ask only the first question, which is the one that a reply without ids answers. */
function statusMessageOf(run: Run): WireMessage | undefined {
  const error = run.endedAt === undefined ? undefined : run.outcome?.error;
  if (error) return { ...agentMessage(run, `${run.id}:error`, error.message), ...carrying({ errorCode: error.code }) };
  const open = run.status === 'waiting_input' ? openInterrupts(run) : [];
  const [first] = open;
  return first && { ...agentMessage(run, first.id, inWords(first)), ...carrying({ questions: open.map(questionOf) }) };
}

export const statusOf = (run: Run): WireStatus => ({
  state: stateOf(run),
  message: statusMessageOf(run),
  timestamp: run.updatedAt,
});

export function artifactsOf({ status, outcome }: Run): WireArtifact[] {
  const output = status === 'success' ? (outcome?.output ?? null) : null;
  return output === null ? [] : [resultArtifact(output)];
}

function sentPart(part: ContentPart): WirePart {
  if (part.type === 'text') return { text: part.text };
  const { type, value, mimeType: mediaType } = part.source;
  return type === 'data' ? { raw: value, mediaType } : { url: value, mediaType };
}

export const sentParts = (content: string | ContentPart[]): WirePart[] =>
  typeof content === 'string' ? [{ text: content }] : content.map(sentPart);

function openingOf(run: Run): WireMessage[] {
  const { messageId = `${run.id}:input-1`, referenceTaskIds } = run.origin;
  const sent = { ...idsOf(run), role: 'ROLE_USER', referenceTaskIds } as const;
  if (!isConversation(run.input)) return [{ ...sent, messageId, parts: [partOf(run.input)] }];
  return openingMessages(run.id, run.input).map((message, index, all) => {
    if (message.role === 'assistant') return agentMessage(run, message.id, textOf(message.parts));
    const { id, content } = message;
    return {
      ...sent,
      messageId: index === all.length - 1 ? (run.origin.messageId ?? id) : id,
      parts: sentParts(content),
    };
  });
}

/** Each question that was answered, and the answer. One message may have answered several. */
function exchangesOf(run: Run): WireMessage[] {
  const answered = [...run.waits.values()].filter((wait) => needsPerson(wait) && wait.end?.answeredBy !== undefined);
  const place = ({ end }: Wait): number => end?.version ?? 0;
  const byMessage = new Map<string, Wait[]>();
  for (const wait of answered.sort((one, other) => place(one) - place(other))) {
    const messageId = wait.end?.messageId ?? `${wait.id}:answer`;
    const waits = byMessage.get(messageId) ?? [];
    waits.push(wait);
    byMessage.set(messageId, waits);
  }
  return [...byMessage].flatMap(([messageId, waits]): WireMessage[] => [
    ...waits.map((wait) => agentMessage(run, wait.id, inWords(interruptView(run, wait)))),
    { ...idsOf(run), messageId, role: 'ROLE_USER', parts: waits.map(({ end }) => partOf(end?.payload ?? null)) },
  ]);
}

/** A run as a task, with the last `historyLength` messages of its history. */
export function taskOf(run: Run, historyLength = Number.POSITIVE_INFINITY): WireTask {
  const artifacts = artifactsOf(run);
  return {
    id: run.id,
    contextId: idsOf(run).contextId,
    status: statusOf(run),
    ...(artifacts.length > 0 && { artifacts }),
    ...(historyLength > 0 && { history: [...openingOf(run), ...exchangesOf(run)].slice(-historyLength) }),
  };
}
