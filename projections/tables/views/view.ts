import { type RawBuilder, sql } from 'kysely';
import type { Dialect } from '../database.ts';
import { PHRASES, type Phrases } from './phrases.ts';

/** `columns` holds each column's comment, in order. */
export type View = {
  name: string;
  comment: string;
  columns: Record<string, string>;
  select(dialect: Dialect): RawBuilder<unknown>;
};

type Definition<Name extends string> = Pick<View, 'name' | 'comment'> & {
  columns: Record<Name, string>;
  /** `list` makes a select list of one expression for each column. */
  query(phrases: Phrases, list: (expressions: Record<Name, string>) => string): string;
};

/** A view cannot have parameters, so its SQL is fixed text. Nothing in it comes from outside this folder. */
export function view<Name extends string>({ query, ...described }: Definition<Name>): View {
  const names = Object.keys(described.columns) as Name[];
  const list = (expressions: Record<Name, string>): string =>
    names.map((name) => `${expressions[name]} as ${name}`).join(', ');
  return { ...described, select: (dialect) => sql.raw(query(PHRASES[dialect.name], list)) };
}

export const OWNER = { user_id: 'The owner.', tenant: "The owner's tenant." };

/** Holds for the one row of run_steps that has its step's own status. */
export const isLastAttempt = (step: string): string =>
  `not exists (select 1 from run_steps later where ${sameStep('later', step)} and later.attempt > ${step}.attempt)`;

export const sameStep = (one: string, other: string): string =>
  `${one}.run_id = ${other}.run_id and ${one}.step_key = ${other}.step_key`;

export const countOf = (condition: string): string => `count(case when ${condition} then 1 end)`;

/** Of runs. One that called no model has no tokens either, and spoils no sum. */
export const ifAllKnown = (column: string, sum: string): string =>
  `case when ${countOf(`${column} is null and unknown_calls > 0`)} = 0 then ${sum} end`;
