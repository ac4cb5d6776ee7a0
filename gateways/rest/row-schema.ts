import { z } from 'zod';
import type { Column, ColumnType } from '../../projections/tables/columns.ts';

const SCHEMA_OF: Record<ColumnType, z.ZodType> = {
  id: z.string(),
  code: z.string(),
  name: z.string(),
  text: z.string(),
  json: z.unknown(),
  time: z.iso.datetime(),
  integer: z.int(),
  money: z.number(),
  fraction: z.number().min(0).max(1),
  boolean: z.boolean(),
};

const schemaOf = ({ type, nullable, comment }: Column): z.ZodType =>
  (nullable && type !== 'json' ? SCHEMA_OF[type].nullable() : SCHEMA_OF[type]).describe(comment);

/** A table's row as a response has it, from the table's own definition. */
export const rowSchema = ({ columns, comment }: { columns: Record<string, Column>; comment: string }): z.ZodObject =>
  z
    .object(Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, schemaOf(column)])))
    .describe(comment);
