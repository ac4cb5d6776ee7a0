import type { AgentLoopConfig } from '../../aggregates/definition/definition.ts';
import type { Message } from '../../aggregates/message.ts';
import type { Recollection } from '../../aggregates/run/events.ts';
import type { Loop } from '../../aggregates/run/state.ts';
import type { Summary } from '../../aggregates/thread/events.ts';
import { unpackChoice } from './choice.ts';
import { planCompaction } from './compaction.ts';
import { currentTurn, earlierHead, type History, messagesIn } from './history.ts';
import { memoryMessages, quote } from './quoting.ts';
import { RECALLED_BYTES, recall } from './recall.ts';
import { windowOf } from './window.ts';

/** What a policy decides once, when its loop starts. It is recorded, because the thread may gain summaries later. */
export function recollect(history: History, config: AgentLoopConfig): Recollection {
  const compaction = config.memory?.summarize ? planCompaction(history, config) : {};
  if (!config.memory?.recall) return compaction;
  const window = windowOf(history, config, [], compaction.toSummarize?.at(-1) ?? compaction.summary);
  const recalled = recall(history, earlierHead(window), config.memory.recall);
  return recalled.length > 0 ? { ...compaction, recalled } : compaction;
}

const messagesAt = (history: History, sequences: readonly number[]): Message[] =>
  sequences.flatMap((sequence) => history.at(sequence)?.message ?? []);

/** What a model is shown ahead of the run's own replies. */
export function remember(
  history: History,
  config: AgentLoopConfig,
  loop: Loop | undefined,
  summary: Summary | undefined,
  replies: readonly Message[],
): Message[] {
  const { chosen, recalled } = loop?.memory ?? {};
  const quotes = recalled && messagesAt(history, recalled).map((message) => quote(message, RECALLED_BYTES));
  const shown =
    chosen === undefined
      ? messagesIn(windowOf(history, config, replies, summary?.through))
      : [...messagesAt(history, unpackChoice(chosen)), ...messagesIn(currentTurn(history))];
  return [...memoryMessages({ summary: summary?.text, recalled: quotes, notes: loop?.notes }), ...shown];
}
