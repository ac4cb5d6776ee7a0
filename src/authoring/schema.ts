import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { type JsonObject, toJson } from '../../aggregates/json.ts';
import { type FieldProblem, problemsOf } from '../../aggregates/refusal.ts';

/** A zod 4 schema. It is described by its shape, because the types of two versions of zod do not fit each other. */
export type Schema<Value = unknown> = {
  _zod: { input: unknown; output: Value };
  safeParseAsync(value: unknown): Promise<unknown>;
};

export type InputOf<Of extends Schema> = Of['_zod']['input'];
export type OutputOf<Of extends Schema> = Of['_zod']['output'];

export const isSchema = (value: unknown): boolean => value instanceof z.core.$ZodType && 'safeParseAsync' in value;

/** It throws what the schema's own refinements and transforms throw. */
export async function parseWith(
  schema: Schema,
  value: unknown,
): Promise<{ value: unknown; problems?: undefined } | { problems: FieldProblem[] }> {
  const { data, error } = await (schema as z.ZodType).safeParseAsync(value);
  return error ? { problems: problemsOf(error) } : { value: data };
}

/**
 * Asks each schema itself, because an early zod 4 keeps descriptions in a registry of its own. The root loses its id,
 * which would turn it into a reference where providers want an object.
 */
const metadataUnder = (root: Schema): z.core.$ZodRegistry<z.GlobalMeta> =>
  Object.assign(z.registry<z.GlobalMeta>(), {
    get(schema: z.ZodType): z.GlobalMeta | undefined {
      const metadata = schema.meta?.() ?? z.globalRegistry.get(schema);
      return metadata && schema === root ? { ...metadata, id: undefined } : metadata;
    },
  });

/** A default that is made anew each time, such as an id, would give every process another definition. */
function dropGeneratedDefault({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: object }): void {
  const { def } = zodSchema._zod;
  if (def.type !== 'default' && def.type !== 'prefault') return;
  if (isDeepStrictEqual(def.defaultValue, def.defaultValue)) return;
  Reflect.deleteProperty(jsonSchema, 'default');
  Reflect.deleteProperty(jsonSchema, '_prefault');
}

type Side = 'input' | 'output';

/** What a model must write, or what comes out. It throws for a type that JSON lacks. */
export function jsonSchemaOf(schema: Schema, io: Side = 'input'): JsonObject {
  const options = { io, target: 'draft-7', metadata: metadataUnder(schema), override: dropGeneratedDefault } as const;
  const { $schema: _dialect, ...jsonSchema } = z.toJSONSchema(schema as z.ZodType, options);
  return toJson(jsonSchema) as JsonObject;
}

/** As `jsonSchemaOf`, or why there is none. */
export function describeSchema(schema: Schema, io?: Side): { value: JsonObject } | { problem: string } {
  try {
    return { value: jsonSchemaOf(schema, io) };
  } catch (error) {
    // zod trips over a part that is not one of its own.
    if (error instanceof TypeError) return { problem: 'every part of it must be a zod 4 schema' };
    return { problem: `${(error as Error).message}. Use only types that JSON has` };
  }
}
