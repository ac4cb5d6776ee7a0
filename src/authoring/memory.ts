import { z } from 'zod';
import type { MemoryPolicy } from '../../aggregates/definition/definition.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { SUMMARY_INSTRUCTIONS } from '../../projections/memory/compaction.ts';
import type { MessageView } from '../../projections/views.ts';
import type { RunContext } from './tool.ts';

const MAX_RECALLED = 50;

type Choice = readonly (Readonly<MessageView> | string)[];

/** Picks from the messages before the current turn, oldest first. Text in its answer is shown to the model as a note. */
export type MemoryFunction = (
  earlier: Readonly<MessageView>[],
  context: RunContext & { question: string },
) => Choice | Promise<Choice>;

export type Memory =
  | 'none'
  | MemoryFunction
  | {
      /** The window, in messages. */
      messages?: number;
      /** The window, in estimated tokens. */
      tokens?: number;
      /** Has the model summarize what leaves the window. */
      summarize?: boolean;
      /** Brings back up to this many older messages that match the question. */
      recall?: number;
    };

const count = z.int().positive();

/** The two other forms pass as an empty policy, so that a mistake in this one is named by its field. */
export const MemoryOptions = z.preprocess(
  (value) => (value === 'none' || typeof value === 'function' ? {} : value),
  z.strictObject(
    {
      messages: count.optional(),
      tokens: count.optional(),
      summarize: z.boolean().optional(),
      recall: count.max(MAX_RECALLED).optional(),
    },
    {
      error: ({ code }) =>
        code === 'invalid_type' ? "must be 'none', a function, or { messages, tokens, summarize, recall }" : undefined,
    },
  ),
);

export function compileMemory(memory: Memory | undefined, limits: Limits): MemoryPolicy {
  if (memory === 'none') return { messages: 0 };
  if (typeof memory === 'function') return { tokens: limits.memoryTokens, isCustom: true };
  const {
    messages,
    tokens = messages === undefined ? limits.memoryTokens : undefined,
    summarize,
    recall,
  } = memory ?? {};
  return { messages, tokens, summarize: summarize ? { instructions: SUMMARY_INSTRUCTIONS } : undefined, recall };
}
