import { z } from 'zod';
import { waitOpened } from '../step-events.ts';
import type { BuiltIn } from './built-in.ts';

const MAX_PROMPT_LENGTH = 4000;

export const requestInput: BuiltIn<{ prompt: string }> = {
  description:
    'Ask the user a question and wait. The result is their answer. Use it when you cannot go on without one.',
  input: z.object({ prompt: z.string().trim().min(1).max(MAX_PROMPT_LENGTH).describe('The question.') }),
  begin: (run, step, { prompt }, at) => [
    waitOpened(run, step, at, { reason: 'input_required', content: { message: prompt } }),
  ],
};
