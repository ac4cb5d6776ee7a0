import type { ElicitRequestFormParams, ElicitResult } from '@modelcontextprotocol/sdk/types.js';
import { ElicitRequestFormParamsSchema, PrimitiveSchemaDefinitionSchema } from '@modelcontextprotocol/sdk/types.js';
import { type Json, type JsonObject, parseJson } from '../../aggregates/json.ts';
import type { Answer } from '../../aggregates/run/commands.ts';
import type { Interrupt } from '../../projections/views.ts';

type Form = ElicitRequestFormParams['requestedSchema'];
type Content = NonNullable<ElicitResult['content']>;

/** What the person is shown, and what their reply means. */
export type Question = { message: string; requestedSchema: Form; answerOf(reply: ElicitResult): Answer };

const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** JSON in which nothing is invisible, because a person decides on it. */
const shown = (value: Json): string =>
  JSON.stringify(value).replace(UNSEEN, (character) =>
    character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );

const oneField = (name: string, field: Form['properties'][string]): Form => ({
  type: 'object',
  properties: { [name]: field },
  required: [name],
});

const approval = ({ id, message, tool, input }: Interrupt): Question => ({
  message: `${message}\n${tool} ${shown(input)}`,
  // A form with nothing to fill in is one that some clients accept by themselves.
  requestedSchema: oneField('approved', { type: 'boolean', title: 'Approve this call' }),
  answerOf: ({ action, content }) => ({
    waitId: id,
    resolution: 'resolved',
    payload: { approved: action === 'accept' && content?.approved === true },
  }),
});

/** A form is an object of flat fields. Another answer is its one field, and is typed as JSON if no field can hold it. */
function formFor(schema: JsonObject): { requestedSchema: Form; payloadOf(content: Content): Json } {
  const { properties, required } = ElicitRequestFormParamsSchema.shape.requestedSchema.safeParse(schema).data ?? {};
  if (properties) return { requestedSchema: { type: 'object', properties, required }, payloadOf: (content) => content };
  const takesText = schema.type === 'string' || Object.keys(schema).length === 0;
  const field = PrimitiveSchemaDefinitionSchema.safeParse(schema).data ?? (takesText && ({ type: 'string' } as const));
  if (field)
    return {
      requestedSchema: oneField('answer', { title: 'Answer', ...field }),
      payloadOf: ({ answer = '' }) => answer,
    };
  const description = `JSON that fits ${JSON.stringify(schema)}`;
  return {
    requestedSchema: oneField('answer', { type: 'string', title: 'Answer', description }),
    payloadOf: ({ answer = '' }) => parseJson(String(answer)) ?? answer,
  };
}

function openQuestion({ id, message = 'An answer is needed.', responseSchema }: Interrupt): Question {
  const { requestedSchema, payloadOf } = formFor(responseSchema);
  return {
    message,
    requestedSchema,
    answerOf: ({ action, content }) =>
      action === 'accept'
        ? { waitId: id, resolution: 'resolved', payload: payloadOf(content ?? {}) }
        : { waitId: id, resolution: 'cancelled' },
  };
}

/** Undefined for what is not the caller's to answer. */
export function questionFor(interrupt: Interrupt): Question | undefined {
  if (interrupt.approverScope !== undefined) return undefined;
  if (interrupt.reason === 'tool_call') return approval(interrupt);
  return interrupt.reason === 'input_required' ? openQuestion(interrupt) : undefined;
}
