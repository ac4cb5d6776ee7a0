import type { ElicitRequestFormParams, ElicitResult } from '@modelcontextprotocol/sdk/types.js';
import { ElicitRequestFormParamsSchema } from '@modelcontextprotocol/sdk/types.js';
import { type Json, parseJson } from '../../aggregates/json.ts';
import type { Answer } from '../../aggregates/run/commands.ts';
import type { Interrupt } from '../../projections/views.ts';

type Form = ElicitRequestFormParams['requestedSchema'];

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

/** A form has only flat fields. Any other answer is typed as JSON, in one. */
function openQuestion({ id, message = 'An answer is needed.', responseSchema }: Interrupt): Question {
  const form = ElicitRequestFormParamsSchema.shape.requestedSchema.safeParse(responseSchema).data;
  const takesText = responseSchema.type === 'string' || Object.keys(responseSchema).length === 0;
  const description = takesText ? undefined : `JSON that fits ${JSON.stringify(responseSchema)}`;
  const payloadOf = (content: ElicitResult['content'] = {}): Json => {
    const typed = String(content.answer ?? '');
    return form ? content : takesText ? typed : (parseJson(typed) ?? typed);
  };
  return {
    message,
    requestedSchema: form
      ? { type: 'object', properties: form.properties, required: form.required }
      : oneField('answer', { type: 'string', title: 'Answer', description }),
    answerOf: ({ action, content }) =>
      action === 'accept'
        ? { waitId: id, resolution: 'resolved', payload: payloadOf(content) }
        : { waitId: id, resolution: 'cancelled' },
  };
}

/** Undefined for what is not the caller's to answer. */
export function questionFor(interrupt: Interrupt): Question | undefined {
  if (interrupt.approverScope !== undefined) return undefined;
  if (interrupt.reason === 'tool_call') return approval(interrupt);
  return interrupt.reason === 'input_required' ? openQuestion(interrupt) : undefined;
}
