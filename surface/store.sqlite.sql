CREATE TABLE streams (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE
) STRICT;
CREATE TABLE events (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  stream_id INTEGER NOT NULL,
  version INTEGER NOT NULL,
  size INTEGER NOT NULL,
  id TEXT NOT NULL,
  type TEXT NOT NULL,
  at INTEGER NOT NULL,
  schema_version INTEGER NOT NULL,
  correlation_id TEXT NOT NULL,
  causation_id TEXT,
  facts TEXT NOT NULL,
  content TEXT,
  UNIQUE (stream_id, version)
) STRICT;
PRAGMA application_id = 1919315044;
PRAGMA user_version = 1;

CREATE TABLE IF NOT EXISTS heartbeats (
  worker_id TEXT PRIMARY KEY,
  count INTEGER NOT NULL,
  lease_ms REAL NOT NULL,
  offer TEXT
) STRICT, WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS due (
  stream TEXT PRIMARY KEY,
  due_at_ms REAL NOT NULL,
  agent_code TEXT,
  claimed_by TEXT,
  lane TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS due_by_time ON due (due_at_ms, stream);
CREATE TABLE IF NOT EXISTS nonces (nonce TEXT PRIMARY KEY, signed_at_ms REAL NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS nonces_by_time ON nonces (signed_at_ms);
CREATE TABLE IF NOT EXISTS due_checkpoint (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  position TEXT NOT NULL
) STRICT;
