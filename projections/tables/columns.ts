import type { Json } from '../../aggregates/json.ts';

/**
 * Each dialect maps these to its own types. An `id` or a `code` (a fixed word) has at most 64 characters and a `name`
 * 255; all three compare exactly, case included. `text` and `json` are unbounded, and hold all that people, models and
 * tools wrote.
 */
export type ColumnType =
  'id' | 'code' | 'name' | 'text' | 'json' | 'time' | 'integer' | 'money' | 'fraction' | 'boolean';

/** `value` exists only for the compiler. */
export type Column<Value = unknown> = { type: ColumnType; nullable: boolean; comment: string; value?: Value };

export type Table = {
  name: string;
  comment: string;
  columns: Record<string, Column>;
  key: readonly string[];
  indexes: readonly (readonly string[])[];
};

export type RowOf<Of extends Table> = {
  [Name in keyof Of['columns']]: Of['columns'][Name] extends Column<infer Value> ? Value : never;
};

const required =
  <Value>(type: ColumnType) =>
  (comment: string): Column<Value> => ({ type, nullable: false, comment });

export const id = required<string>('id');
export const name = required<string>('name');
export const text = required<string>('text');
export const time = required<string>('time');
export const integer = required<number>('integer');
/** US dollars, exact to a billionth. */
export const money = required<number>('money');
/** From 0 to 1, as a double. */
export const fraction = required<number>('fraction');
export const boolean = required<boolean>('boolean');
export const code = <Word extends string = string>(comment: string): Column<Word> => required<Word>('code')(comment);

export const optional = <Value>(column: Column<Value>): Column<Value | null> => ({ ...column, nullable: true });

/** JSON's null is stored as SQL's. */
export const json = (comment: string): Column<Json> => ({ type: 'json', nullable: true, comment });

export const isContent = ({ type }: Column): boolean => type === 'text' || type === 'json';
