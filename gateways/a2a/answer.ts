import type { Message, Part } from '@a2a-js/sdk';
import { digest } from '../../aggregates/digest.ts';
import { type Json, parseJson } from '../../aggregates/json.ts';
import { problemsAgainst } from '../../aggregates/json-schema.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { invalid, ok, problemsOf, type Result, refused } from '../../aggregates/refusal.ts';
import type { Answer } from '../../aggregates/run/commands.ts';
import { hasEnded, needsPerson, openWaitsOf, type Run, type Wait } from '../../aggregates/run/state.ts';
import { resumeRun } from '../../commands/resume-run.ts';
import { believed } from '../../commands/tasks/caller.ts';
import type { Call } from './call.ts';
import { carriedBy, EXTENSION, Reply } from './extension.ts';
import { dataIn, hasFile, textIn } from './parts.ts';

type Given = { by: Principal; answers: Answer[] };

/** Only the whole reply counts: "yes, but only half" approves nothing. */
const WORDS: Partial<Record<Wait['reason'], Map<string, Json>>> = {
  tool_call: new Map([
    ['approve', { approved: true }],
    ['yes', { approved: true }],
    ['deny', { approved: false }],
    ['no', { approved: false }],
  ]),
  tool_outcome_unknown: new Map(['done', 'failed', 'retry'].map((action) => [action, { action }])),
};

const wordOf = (text: string): string => text.trim().toLowerCase().replace(/[.!]$/, '');

function payloadOf({ reason, question }: Wait, parts: readonly Part[]): Result<Json> {
  const [data, ...moreData] = dataIn(parts);
  if (hasFile(parts) || moreData.length > 0) {
    return invalid({ field: 'message.parts', reason: 'of an answer must be text, or one data part' });
  }
  if (data !== undefined) return ok(data);
  const text = textIn(parts);
  const words = WORDS[reason];
  if (words) {
    const payload = words.get(wordOf(text));
    const choices = [...words.keys()].map((word) => `"${word}"`).join(', ');
    return payload ? ok(payload) : invalid({ field: 'message.parts', reason: `must be one of ${choices}, or data` });
  }
  if (reason === 'frontend_tool') return ok({ result: text });
  const schema = question?.responseSchema;
  return ok(schema && problemsAgainst(schema, text).length > 0 ? (parseJson(text) ?? text) : text);
}

function answersIn({ caller }: Call, run: Run, message: Message): Result<Given[]> {
  const { messageId } = message;
  const reply = Reply.safeParse(carriedBy(message) ?? {});
  if (!reply.success) return invalid(...problemsOf(reply.error, 'message', 'metadata', EXTENSION));
  const isRepeat = run.waits.some(({ end }) => end?.messageId === messageId);
  if (hasEnded(run) && !isRepeat) {
    return refused('RUN_INVALID_STATE', `Task ${run.id} has ended. Send the message with only its contextId.`);
  }
  // A peer holds no token of the person's, so it answers as whoever it started the task for.
  const owner = caller.peer ? run.principal : caller.principal;
  if (reply.data.answers) {
    const byPerson = new Map<string, Given>();
    for (const { questionId: waitId, resolution, payload, by: named } of reply.data.answers) {
      const by = believed(caller, named) ?? owner;
      const given = byPerson.get(digest(by)) ?? { by, answers: [] };
      given.answers.push({ waitId, resolution, payload, messageId });
      byPerson.set(digest(by), given);
    }
    return ok([...byPerson.values()]);
  }
  // A "yes" that is sent twice must not answer the next question too.
  if (isRepeat) return ok([]);
  const wait = run.status === 'waiting_input' ? openWaitsOf(run).find(needsPerson) : undefined;
  if (!wait) {
    return refused('RUN_INVALID_STATE', `Task ${run.id} asks nothing now. Send the message with only its contextId.`);
  }
  const payload = payloadOf(wait, message.parts);
  if (!payload.ok) return payload;
  return ok([{ by: owner, answers: [{ waitId: wait.id, resolution: 'resolved', payload: payload.value, messageId }] }]);
}

/** Takes a message to a task as the answer to what it asks. Each person's answers are taken together or not at all. */
export async function answerTask(call: Call, task: Run, message: Message): Promise<Result<Run>> {
  const given = answersIn(call, task, message);
  if (!given.ok) return given;
  let run = task;
  for (const { by, answers } of given.value) {
    const resumed = await resumeRun(call.dependencies.context, by, task.id, answers);
    if (resumed.ok) run = resumed.value.run;
    else if (resumed.refusal.code === 'RUN_NOT_FOUND')
      return refused('AUTH_FORBIDDEN', `${by.id} may not answer this.`);
    else return { ok: false, refusal: { ...resumed.refusal, message: inOwnTerms(resumed.refusal.message) } };
  }
  return ok(run);
}

const inOwnTerms = (message: string): string =>
  message.replace(/\bresume\.(\d+)\./g, 'answers.$1.').replaceAll('.interruptId', '.questionId');
