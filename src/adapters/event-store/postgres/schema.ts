import type { Query } from './query.ts';

const FORMAT = 1;
/** "rfld" in ASCII. It is the first half of the key of every advisory lock that the store takes. */
const LOCK_SPACE = 0x72666c64;
export const COMMIT_CHANNEL = 'refold_events';

// The payloads are text, because jsonb refuses NUL and reorders keys.
const TABLES = `
  CREATE TABLE refold_store (format integer NOT NULL);
  INSERT INTO refold_store VALUES (${FORMAT});
  CREATE TABLE refold_events (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    version bigint NOT NULL,
    at_ms bigint NOT NULL,
    schema_version bigint NOT NULL,
    size integer NOT NULL,
    stream text COLLATE "C" NOT NULL,
    id text NOT NULL,
    type text NOT NULL,
    correlation_id text NOT NULL,
    causation_id text,
    facts text NOT NULL,
    content text,
    UNIQUE (stream, version)
  );`;

/**
 * Commits a group in one round trip. The lock is held from before the first position is drawn until the commit, so
 * positions become visible in order. The procedure commits by itself, so the lock never waits for a client, and its
 * settings last for one transaction, so they hold behind a pooler. Each append gives its stream's version, or null.
 * A change to it takes a new name, because in a rolling deploy the older nodes go on calling theirs.
 */
const APPEND = `
  CREATE OR REPLACE PROCEDURE refold_commit(appends jsonb, writer text, INOUT result jsonb) LANGUAGE plpgsql AS $append$
  DECLARE
    append jsonb;
    stands_at bigint;
    versions bigint[] := '{}';
    last_position bigint;
  BEGIN
    -- Only a new transaction can choose its isolation, and a stricter one would read versions from before the lock.
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '5s';
    -- A plan that was made while the table was small is kept as it grows.
    SET LOCAL enable_seqscan = off;
    IF current_setting('synchronous_commit') <> 'remote_apply' THEN
      SET LOCAL synchronous_commit = on;
    END IF;
    PERFORM pg_advisory_xact_lock(${LOCK_SPACE}, 'refold_events'::regclass::oid::integer);
    FOR append IN SELECT jsonb_array_elements(appends) LOOP
      SELECT version INTO stands_at FROM refold_events WHERE stream = append->>'stream' ORDER BY version DESC LIMIT 1;
      stands_at := greatest(stands_at, (append->>'startsAt')::bigint - 1, 0);
      IF append->'expectedVersion' IN ('"any"', to_jsonb(stands_at)) THEN
        INSERT INTO refold_events
          (stream, version, at_ms, schema_version, size, id, type, correlation_id, causation_id, facts, content)
        SELECT append->>'stream', stands_at + n, (r->'atMs')::bigint, (r->'schemaVersion')::bigint, (r->'size')::integer,
          r->>'id', r->>'type', r->>'correlationId', r->>'causationId', r->>'facts', r->>'content'
        FROM jsonb_array_elements(append->'records') WITH ORDINALITY AS records (r, n);
        versions := array_append(versions, stands_at + jsonb_array_length(append->'records'));
      ELSE
        versions := array_append(versions, NULL);
      END IF;
    END LOOP;
    SELECT max(position) INTO last_position FROM refold_events;
    PERFORM pg_notify('${COMMIT_CHANNEL}', writer);
    COMMIT;
    result := jsonb_build_object('versions', versions, 'last', last_position);
  END $append$;`;

export const SCHEMA = TABLES + APPEND;

const EXISTS = `EXISTS (SELECT FROM pg_tables WHERE schemaname = ANY (current_schemas(false)) AND tablename = 'refold_store')`;
const HAS_PROCEDURE = `to_regproc('refold_commit') IS NOT NULL`;

// One message, so it is one transaction that does not wait for the client.
const createUnless = (isThere: string, statements: string): string => `
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SELECT pg_advisory_xact_lock(${LOCK_SPACE}, 0);
  DO $create$ BEGIN IF NOT ${isThere} THEN ${statements} END IF; END $create$`;

/** Creates the store if there is none, and throws for a database that this refold must not write to. */
export async function adoptDatabase(query: Query): Promise<void> {
  const [found] = await query<{ encoding: string; exists: boolean; complete: boolean }>(
    `SELECT current_setting('server_encoding') AS encoding, ${EXISTS} AS exists, ${HAS_PROCEDURE} AS complete`,
  );
  if (found?.encoding !== 'UTF8') {
    throw new Error(
      `its encoding is ${found?.encoding}, which cannot hold all text. Use a database with ENCODING 'UTF8'.`,
    );
  }
  if (!found.exists) await query(createUnless(EXISTS, SCHEMA));
  const [store] = await query<{ format: number }>('SELECT format FROM refold_store');
  if (!store) throw new Error('its table refold_store is empty. Restore it from a backup.');
  if (store.format > FORMAT) {
    throw new Error(`it has format ${store.format}, and this refold reads up to ${FORMAT}. Upgrade refold.`);
  }
  if (found.exists && !found.complete) await query(createUnless(`(${HAS_PROCEDURE})`, APPEND));
}
