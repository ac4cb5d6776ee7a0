/** A number, a boolean or a JSON value, as JSON text. It is never parsed, so no digit is lost. */
export type Literal = { json: string };
export type Cell = string | Literal | null;

/** There is always a first page, even with no rows. */
export type ResultPage = { columns: string[]; rows: Cell[][] };

/** Its message says in a sentence what is wrong with the query, or with the connection. */
export class QueryFailed extends Error {}

export class CannotConnect extends Error {}

export const connecting = <Connection>(opening: Promise<Connection>): Promise<Connection> =>
  opening.catch((cause) => Promise.reject(new CannotConnect(cause.message || cause.code, { cause })));

export const ONLY_SELECT = 'Only one SELECT can run here: the tables are read-only.';
export const PAGE_ROWS = 100;
