import { agent } from 'refold';
import { z } from 'zod';

export const Verdict = z.object({ approved: z.boolean(), comment: z.string() });

export const reviewer = <const Name extends string>(name: Name, concern: string) =>
  agent({
    name,
    description: `Reviews a change for ${concern}.`,
    instructions: `Review the change for ${concern}, and nothing else. Comment in one sentence.`,
    output: Verdict,
  });
