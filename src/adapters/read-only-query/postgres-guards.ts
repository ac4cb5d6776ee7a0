import type pg from 'pg';
import { QueryFailed } from './result.ts';

// The tables may share a database, and a role, with the event log, which holds password hashes.

/** A name before a bracket or after a dot, which are the two ways to call a function. A comment may come between. */
const CALLED = /\b(\w+)"?\s*(?=\(|\/\*|--)|(?<=\.|\*\/|--.*[\n\r])\s*"?(\w+)/g;
const HARMLESS = '^(random|random_normal|clock_timestamp|timeofday|gen_random_uuid|system|bernoulli|pg_\\w+_size)$';

/**
 * A read-only transaction still lets a function write a file, end a session or run SQL that no plan shows. The catalog
 * marks all of those volatile, except for the ones that turn tables into XML.
 */
export async function refuseUnsafeFunctions(client: pg.Client, text: string): Promise<void> {
  if (/\bu&"/i.test(text)) throw new QueryFailed('A name cannot be written as U&"…" here. Write it plainly.');
  const names = [...text.matchAll(CALLED)].map(([, before, after]) => (before ?? after)?.toLowerCase());
  const { rows } = await client.query<{ proname: string }>(
    `select proname from pg_catalog.pg_proc
     where proname = any($1) and (provolatile = 'v' or proname ~ '_to_xml') and proname !~ $2`,
    [names, HARMLESS],
  );
  if (rows[0]) throw new QueryFailed(`${rows[0].proname}() cannot run here: it may do more than read the tables.`);
}

/** Planning locks every table that the query reads, through whatever views. Statistics hold samples of the log. */
export async function refuseHiddenTables(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ relname: string }>(
    `select relname from pg_catalog.pg_locks join pg_catalog.pg_class on pg_class.oid = relation
     where pid = pg_backend_pid() and relkind in ('r', 'p', 't') and relname ~ '^(refold_|pg_statistic|pg_toast_|pg_authid)'`,
  );
  if (rows[0]) {
    throw new QueryFailed(`${rows[0].relname} cannot be read here: it may hold password hashes. Use the other tables.`);
  }
}
