import { openingMessages } from '../aggregates/input.ts';
import type { Json } from '../aggregates/json.ts';
import type { Message } from '../aggregates/message.ts';
import type { Principal } from '../aggregates/principal.ts';
import type { EndStatus, Failure, StepKind } from '../aggregates/run/events.ts';
import { actorOf } from '../aggregates/run/inheriting/heirlooms.ts';
import { treeSpending } from '../aggregates/run/spending.ts';
import { needsPerson, type Run, type StepStatus } from '../aggregates/run/state.ts';
import { stepsInOrder } from '../aggregates/run/transcript.ts';
import { lineTo, type Thread } from '../aggregates/thread/state.ts';
import { treeTotals } from './run-cost.ts';
import { type MessageView, messageView } from './views.ts';

/** A run that has ended, as a scorer sees it. */
export type ScoredRun = {
  id: string;
  agent: string;
  principal: Principal;
  status: EndStatus;
  input: Json;
  /** The end of the conversation that it answered, with its input last. */
  messages: MessageView[];
  /** Null unless it succeeded. */
  output: Json;
  error?: Failure;
  /** In the order that they were asked for, whether or not they ran. */
  toolCalls: { tool: string; input: Json; output: Json; status: StepStatus }[];
  /** Every step, in the order that they were scheduled. */
  steps: { path: string; kind: StepKind; name: string; input: Json; output: Json; status: StepStatus }[];
  /** In and out, with the local agents that it delegated to. Null if any of them are unknown. */
  tokens: number | null;
  /** Likewise. */
  costUsd: number | null;
  /** From its start to its end, without the time in which it waited for a person. */
  latencyMs: number;
};

const MAX_MESSAGES = 50;

function latencyOf({ startedAt, endedAt, waits }: Run): number {
  if (startedAt === undefined || endedAt === undefined) return 0;
  const endMs = Date.parse(endedAt);
  const pauses = [...waits.values()]
    .filter(needsPerson)
    .map(({ openedAt, end }) => ({ fromMs: Date.parse(openedAt), toMs: end ? Date.parse(end.at) : endMs }))
    .sort((one, other) => one.fromMs - other.fromMs);
  let [busyMs, reachedMs] = [0, Date.parse(startedAt)];
  for (const { fromMs, toMs } of [...pauses, { fromMs: endMs, toMs: endMs }]) {
    busyMs += Math.max(fromMs - reachedMs, 0);
    reachedMs = Math.max(reachedMs, toMs);
  }
  return busyMs;
}

function tokensOf(run: Run): number | null {
  const { inputTokens, outputTokens, unknownUsages } = treeSpending(run);
  return unknownUsages + run.delegating.unreported > 0 ? null : inputTokens + outputTokens;
}

const conversationOf = (run: Run, thread: Thread | undefined): Message[] =>
  thread && run.head > 0 ? lineTo(thread, run.head).map(({ message }) => message) : openingMessages(run.id, run.input);

/** It shares values with the run, so the user's code gets a copy. */
export function scoredRun(run: Run, thread?: Thread): ScoredRun {
  if (!run.outcome) throw new Error(`Run ${run.id} has not ended.`);
  const { status, output = null, error } = run.outcome;
  const steps = stepsInOrder(run);
  return {
    id: run.id,
    agent: run.origin.agentCode,
    principal: actorOf(run),
    status,
    input: run.input,
    messages: conversationOf(run, thread).slice(-MAX_MESSAGES).map(messageView),
    output,
    ...(error && { error }),
    toolCalls: steps
      .filter(({ call, status }) => call && status !== 'skipped')
      .map(({ name, input = null, output = null, status }) => ({ tool: name, input, output, status })),
    steps: steps.map(({ path, kind, name, input = null, output = null, status }) => ({
      path,
      kind,
      name,
      input,
      output,
      status,
    })),
    tokens: tokensOf(run),
    costUsd: treeTotals(run).costUsd,
    latencyMs: latencyOf(run),
  };
}
