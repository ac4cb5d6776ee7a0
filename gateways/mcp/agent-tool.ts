import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { Definition } from '../../aggregates/definition/definition.ts';
import { ChosenId } from '../../aggregates/identifiers.ts';
import { isJsonObject, type Json } from '../../aggregates/json.ts';

const MESSAGE = { type: 'string', minLength: 1, description: 'What to ask.' };
const THREAD_ID = {
  type: 'string',
  description: 'The thread_id of an earlier answer, to go on with that conversation.',
};

const ToAgent = z.strictObject({
  message: z.string().regex(/\S/, 'is empty'),
  // Models fill an optional argument that they do not need with null, or with nothing.
  thread_id: z.preprocess((id) => id || undefined, ChosenId.optional()),
});

const ToFlow = ToAgent.partial()
  .extend({ input: z.custom<Json>().optional() })
  .refine(({ message, input }) => (message === undefined) !== (input === undefined), {
    path: ['input'],
    error: 'give either this or message',
  });

export const argumentsFor = ({ inputSchema }: Definition): z.ZodType<z.infer<typeof ToFlow>> =>
  inputSchema ? ToFlow : ToAgent;

/** A schema's references start from its root, which is now further up. */
function nested(schema: Json, under: string): Json {
  if (Array.isArray(schema)) return schema.map((each) => nested(each, under));
  if (!isJsonObject(schema)) return schema;
  const entries = Object.entries(schema).map(([key, value]) => {
    const isLocal = key === '$ref' && typeof value === 'string' && /^#(\/|$)/.test(value);
    return [key, isLocal ? `#/properties/${under}${value.slice(1)}` : nested(value, under)];
  });
  return Object.fromEntries(entries);
}

export function agentAsTool(name: string, description: string, { inputSchema }: Definition): Tool {
  const properties = { message: MESSAGE, thread_id: THREAD_ID };
  return {
    name,
    description: description || `Asks ${name}.`,
    inputSchema: {
      type: 'object',
      ...(inputSchema
        ? { properties: { input: nested(inputSchema, 'input') as object, ...properties } }
        : { properties, required: ['message'] }),
      additionalProperties: false,
    },
    outputSchema: {
      type: 'object',
      properties: { output: { description: 'The answer.' }, thread_id: { type: 'string' }, run_id: { type: 'string' } },
      required: ['output', 'thread_id', 'run_id'],
    },
  };
}
