import { z } from 'zod';

/** Clients made for GoAI send "" or null for what they leave unset. */
export const unsetOr = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> =>
  z.preprocess((value) => (value === '' || value === null ? undefined : value), schema.optional()).optional();
