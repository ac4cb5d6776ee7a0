import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';

const MEMORY = ':memory:';
const BUSY_TIMEOUT_MS = 10_000;
const WAL_RETRY_MS = 5;
const EMPTYING_RETRY_MS = 250;
/** A write-ahead log that one large write has stretched is cut back to this. */
const WAL_KEPT_BYTES = 8 * 1024 * 1024;

export type SqliteOptions = {
  /** Whether each commit waits for the disk. Without it a power cut can undo the last commits, but corrupts nothing. */
  durable: boolean;
  /** Sees the database before anything in it is changed, and throws to refuse it. */
  inspect?: (database: Database) => void;
};

/** Opens `sqlite:PATH` or `sqlite::memory:` for sharing with other processes. What it creates is private to the user. */
export function openSqlite(url: string, options: SqliteOptions): Database {
  const path = pathIn(url);
  let database: Database | undefined;
  try {
    if (path !== MEMORY) createPrivately(path);
    database = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
    options.inspect?.(database);
    // Never OFF: any connection may checkpoint, and an unsynced checkpoint can lose what another made durable.
    database.pragma(`synchronous = ${options.durable ? 'FULL' : 'NORMAL'}`);
    // On macOS a plain fsync stops at the drive's cache.
    database.pragma('fullfsync = ON');
    database.pragma(`journal_size_limit = ${WAL_KEPT_BYTES}`);
    // Otherwise what is deleted stays readable in the file's free space.
    database.pragma('secure_delete = ON');
    switchToWal(database);
    return database;
  } catch (cause) {
    database?.close();
    throw new Error(`Cannot open ${path}: ${(cause as Error).message}.`, { cause });
  }
}

/**
 * Gives a function to call after deleting text, which stays in the write-ahead log until that is emptied. It waits for
 * nobody: while another connection is in the way, it tries again in the background.
 */
export function walEmptier(database: Database): () => void {
  let retry: NodeJS.Timeout | undefined;
  return function empty(): void {
    clearTimeout(retry);
    if (database.open && !tryToEmptyWal(database)) retry = setTimeout(empty, EMPTYING_RETRY_MS).unref();
  };
}

function tryToEmptyWal(database: Database): boolean {
  try {
    const timeoutMs = database.pragma('busy_timeout', { simple: true });
    database.pragma('busy_timeout = 0');
    try {
      return database.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) === 0;
    } finally {
      database.pragma(`busy_timeout = ${timeoutMs}`);
    }
  } catch {
    // A transaction is open, or the disk is failing, which the next write will report.
    return false;
  }
}

/** The code of an error from SQLite or from the file system. */
export const errorCode = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? '';

// "sqlite://data/events.db" looks relative but would name a folder at the root.
export const sqlitePathIn = (url: string): string | undefined => /^sqlite:(?!\/\/[^/])(.*)$/.exec(url)?.[1]?.trim();

function pathIn(url: string): string {
  const path = sqlitePathIn(url);
  // The URL is not shown, because one meant for another database may hold a password.
  if (!path) throw new Error('Cannot open the database: its URL must be sqlite:PATH or sqlite::memory:.');
  return path === MEMORY ? path : resolve(path);
}

/** SQLite gives its -wal and -shm files the mode of this one. */
function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    // An existing file must not be opened: closing it would drop every lock that this process holds on it.
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
}

/** When two processes switch a new file at once, SQLite refuses one without waiting for the busy timeout. */
function switchToWal(database: Database): void {
  const deadlineMs = performance.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      database.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      if (!errorCode(error).startsWith('SQLITE_BUSY') || performance.now() > deadlineMs) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, WAL_RETRY_MS);
    }
  }
}
