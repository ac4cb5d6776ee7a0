import { type Message, type Task, TaskState } from '@a2a-js/sdk';
import type { TaskReport } from '../../aggregates/delegation/commands.ts';
import type { PeerQuestion } from '../../aggregates/delegation/events.ts';
import type { Delegation, Settlement } from '../../aggregates/delegation/state.ts';
import { MessageId } from '../../aggregates/identifiers.ts';
import { type Json, mapStrings, nestsDeeperThan, toJson } from '../../aggregates/json.ts';
import { problemsAgainst } from '../../aggregates/json-schema.ts';
import { describeProblems } from '../../aggregates/refusal.ts';
import type { Intake } from './dependencies.ts';
import { garbage, PeerFailure } from './failure.ts';
import { resultOfMessage, resultOfTask, wordsOf } from './parts.ts';
import { questionsOf } from './questions.ts';

const MAX_REASON_LENGTH = 1000;
const MAX_QUESTIONS = 1024;

/** Secrets go first, because half of one would not be found. */
export function reasonOf({ hideSecrets }: Intake, words: string): string {
  const text = hideSecrets(words);
  return (text.length > MAX_REASON_LENGTH ? `${text.slice(0, MAX_REASON_LENGTH)}…` : text).toWellFormed();
}

/** A peer's value is held to the limits of a tool's result. */
function admitted<Value>({ limits, hideSecrets }: Intake, value: Value, what: string, wrapping = 0): Value {
  if (nestsDeeperThan(value, limits.jsonDepth + wrapping)) {
    throw new PeerFailure(
      'too_large',
      `Its ${what} is nested deeper than ${limits.jsonDepth} levels (LIMIT_JSON_DEPTH).`,
    );
  }
  if (Buffer.byteLength(JSON.stringify(value)) > limits.toolResultBytes) {
    const message = `Its ${what} is larger than ${limits.toolResultBytes} bytes (LIMIT_TOOL_RESULT_BYTES).`;
    throw new PeerFailure('too_large', message);
  }
  return mapStrings(toJson(value), hideSecrets) as Value;
}

function completed(intake: Intake, { request: { route } }: Delegation, result: Json): Settlement {
  const output = admitted(intake, result, 'result');
  const problems = route.outputSchema ? problemsAgainst(route.outputSchema, output) : [];
  if (problems.length === 0) return { status: 'succeeded', output };
  const subject = `The result of ${route.agentCode} does not fit its capability ${route.capability}`;
  const message = `${subject}: ${reasonOf(intake, describeProblems(problems))}`;
  return { status: 'failed', error: { code: 'invalid_output', message } };
}

function ended(intake: Intake, { request }: Delegation, { status }: Task, how: string): string {
  const why = reasonOf(intake, wordsOf(status?.message?.parts));
  return `Agent ${request.route.agentCode} ${how}${why ? `: ${why}` : '.'}`;
}

function asked(intake: Intake, questions: PeerQuestion[]): PeerQuestion[] {
  if (questions.length <= MAX_QUESTIONS) return admitted(intake, questions, 'question', 2);
  throw new PeerFailure('too_large', `It asks more than ${MAX_QUESTIONS} questions at once.`);
}

function standingOf(intake: Intake, delegation: Delegation, task: Task): TaskReport {
  const failed = (how: string): TaskReport => ({
    settlement: {
      status: 'failed',
      error: { code: 'delegation_failed', message: ended(intake, delegation, task, how) },
    },
  });
  switch (task.status?.state) {
    case TaskState.TASK_STATE_COMPLETED:
      return { settlement: completed(intake, delegation, resultOfTask(task)) };
    case TaskState.TASK_STATE_FAILED:
      return failed('failed');
    case TaskState.TASK_STATE_REJECTED:
      return failed('rejected the task');
    case TaskState.TASK_STATE_CANCELED: {
      const message = ended(intake, delegation, task, 'cancelled the task');
      return { settlement: { status: 'cancelled', error: { code: 'cancelled', message } } };
    }
    case TaskState.TASK_STATE_INPUT_REQUIRED:
    case TaskState.TASK_STATE_AUTH_REQUIRED:
      return { questions: asked(intake, questionsOf(delegation, task)) };
    case TaskState.TASK_STATE_UNSPECIFIED:
    case TaskState.TASK_STATE_SUBMITTED:
    case TaskState.TASK_STATE_WORKING:
      return {};
    default:
      throw garbage('the task has no state that A2A knows.');
  }
}

export function idsOf({ id, contextId }: Pick<Task, 'id' | 'contextId'>): { taskId: string; contextId?: string } {
  if (!MessageId.safeParse(id).success) throw garbage("a task's id must be 1 to 255 printable characters.");
  return { taskId: id, contextId: MessageId.safeParse(contextId).data };
}

export const isMessage = (reply: Task | Message): reply is Message => 'messageId' in reply;

/** How a task stands, in the words of the Delegation aggregate. A message in place of a task is the result. */
export function reportOf(intake: Intake, delegation: Delegation, reply: Task | Message): TaskReport {
  if (!isMessage(reply)) return { ...idsOf(reply), ...standingOf(intake, delegation, reply) };
  if (reply.parts.length === 0) throw garbage('its message has no parts.');
  return { settlement: completed(intake, delegation, resultOfMessage(reply)) };
}
