CREATE TABLE refold_store (format integer NOT NULL);
INSERT INTO refold_store VALUES (1);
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
);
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
  PERFORM pg_advisory_xact_lock(1919315044, 'refold_events'::regclass::oid::integer);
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
  PERFORM pg_notify('refold_events', writer);
  COMMIT;
  result := jsonb_build_object('versions', versions, 'last', last_position);
END $append$;

SELECT pg_advisory_xact_lock(1919312751, 0);
CREATE TABLE IF NOT EXISTS refold_heartbeats (
  worker_id text PRIMARY KEY,
  count double precision NOT NULL,
  lease_ms double precision NOT NULL,
  offer text
);
CREATE TABLE IF NOT EXISTS refold_due (
  stream text COLLATE "C" PRIMARY KEY,
  due_at_ms double precision NOT NULL,
  agent_code text,
  claimed_by text,
  lane text,
  UNIQUE (due_at_ms, stream)
);
CREATE TABLE IF NOT EXISTS refold_nonces (
  nonce text COLLATE "C" PRIMARY KEY,
  signed_at_ms double precision NOT NULL,
  UNIQUE (signed_at_ms, nonce)
);
CREATE TABLE IF NOT EXISTS refold_due_checkpoint (id integer PRIMARY KEY, position text NOT NULL);
