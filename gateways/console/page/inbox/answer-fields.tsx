import type { Schema } from '../api/shapes.ts';
import { inWords, parsedJson } from '../parts/format.ts';

// A field's name has a prefix, so that no property of an answer can hide one of its form's.
const WHOLE = 'whole';
const fieldFor = (property: string): string => `field:${property}`;

const choicesOf = ({ type, enum: listed }: Schema): unknown[] | undefined =>
  listed ?? (type === 'boolean' ? [true, false] : undefined);

const isNumber = ({ type }: Schema): boolean => type === 'number' || type === 'integer';

const isText = (schema: Schema): boolean => schema.type === 'string' && !choicesOf(schema);

type FieldProps = { name: string; label: string; schema: Schema; isRequired: boolean };

function Control({ name, schema, isRequired }: FieldProps) {
  const choices = choicesOf(schema);
  const shared = { name, required: isRequired };
  if (isText(schema)) return <input {...shared} autocomplete="off" />;
  if (isNumber(schema) && !choices) return <input {...shared} type="number" step="any" />;
  if (!choices) return <textarea {...shared} class="code" placeholder="JSON" />;
  return (
    <select {...shared}>
      <option value="" />
      {choices.map((choice) => (
        <option key={choice} value={JSON.stringify(choice)}>
          {typeof choice === 'boolean' ? (choice ? 'Yes' : 'No') : String(choice)}
        </option>
      ))}
    </select>
  );
}

const Field = (props: FieldProps) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: Control is the input.
  <label>
    {props.label}
    <Control {...props} />
    {props.schema.description && <small>{props.schema.description}</small>}
  </label>
);

/** One field for each property of the answer, or else one for the whole of it. */
export const AnswerFields = ({ schema }: { schema: Schema }) =>
  schema.properties ? (
    Object.entries(schema.properties).map(([property, part]) => (
      <Field
        key={property}
        name={fieldFor(property)}
        label={inWords(property)}
        schema={part}
        isRequired={schema.required?.includes(property) ?? false}
      />
    ))
  ) : (
    <Field name={WHOLE} label="Your answer" schema={schema} isRequired={schema.type !== undefined} />
  );

const valueIn = (text: string | undefined, schema: Schema, what: string): unknown =>
  !text ? undefined : isText(schema) ? text : isNumber(schema) ? Number(text) : parsedJson(text, what);

export const answerIn = (fields: Record<string, string | undefined>, schema: Schema): unknown =>
  schema.properties
    ? Object.fromEntries(
        Object.entries(schema.properties).map(([property, part]) => [
          property,
          valueIn(fields[fieldFor(property)], part, property),
        ]),
      )
    : valueIn(fields[WHOLE], schema, 'The answer');
