import { isJsonObject, type JsonObject } from '../../aggregates/json.ts';

/** OpenAI or Anthropic refuses a whole request for one tool that has any of these at the top of its schema. */
const REFUSED_AT_TOP = ['allOf', 'anyOf', 'oneOf', 'not', 'enum', 'const'];

const propertiesOf = (schema: unknown): JsonObject =>
  isJsonObject(schema) && isJsonObject(schema.properties) ? schema.properties : {};

/** Moves what providers refuse into words. A call is still checked against the whole schema. */
export function withPlainTop(description: string, schema: JsonObject): [description: string, schema: JsonObject] {
  const entries = Object.entries(schema);
  const refused = entries.filter(([keyword]) => REFUSED_AT_TOP.includes(keyword));
  if (refused.length === 0) return [description, schema];
  // Branches may disagree about a property, so only its name is offered here.
  const branches = [schema.allOf, schema.anyOf, schema.oneOf].flat();
  const named = branches.flatMap((branch) => Object.keys(propertiesOf(branch))).map((name) => [name, {}]);
  return [
    `${description}\nThe arguments must also fit this JSON Schema: ${JSON.stringify(Object.fromEntries(refused))}`,
    {
      ...Object.fromEntries(entries.filter(([keyword]) => !REFUSED_AT_TOP.includes(keyword))),
      type: 'object',
      properties: { ...Object.fromEntries(named), ...propertiesOf(schema) },
    },
  ];
}
