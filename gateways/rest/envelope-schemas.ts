import { z } from 'zod';

const trace_id = z.string().describe('The same as the X-Trace-ID header.');

export const BESIDE_A_LIST = {
  next_cursor: z.string().nullable().describe('Send it as cursor for the next page. Null on the last.'),
  stale: z.literal(true).optional().describe('Present if the tables could not catch up with the log.'),
};

export const successSchema = (data: z.ZodType, beside: z.ZodRawShape = {}): z.ZodType =>
  z.object({ code: z.literal('OK'), message: z.literal('success'), data, ...beside, trace_id });

export const Failure = z
  .object({
    code: z.string().describe('Names the error.'),
    message: z.string().describe('Says what to do.'),
    data: z.array(z.object({ field: z.string(), reason: z.string() })).nullable(),
    trace_id,
  })
  .meta({ id: 'Error' });
