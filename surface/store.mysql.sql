CREATE TABLE IF NOT EXISTS refold_heartbeats (
   worker_id varbinary(255) PRIMARY KEY,
   count double NOT NULL,
   lease_ms double NOT NULL,
   offer mediumtext
 ) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS refold_due (
   stream varbinary(2000) PRIMARY KEY,
   due_at_ms double NOT NULL,
   agent_code varbinary(1024),
   claimed_by varbinary(255),
   lane varbinary(64),
   INDEX (due_at_ms, stream)
 ) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS refold_nonces (
   nonce varbinary(64) PRIMARY KEY,
   signed_at_ms double NOT NULL,
   INDEX (signed_at_ms)
 ) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS refold_due_checkpoint (id integer PRIMARY KEY, position varbinary(1024) NOT NULL) ENGINE = InnoDB;
