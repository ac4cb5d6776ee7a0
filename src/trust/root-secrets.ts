import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { errorCode, sqlitePathIn } from '../adapters/sqlite.ts';
import { SetupError } from '../setup-error.ts';

const newSecret = (): string => randomBytes(32).toString('hex');

/** The file appears whole or not at all, and of two processes that make it at once both read the first one's. */
function create(path: string): void {
  const draft = `${path}.${randomBytes(8).toString('hex')}`;
  try {
    writeFileSync(draft, `${newSecret()}\n`, { mode: 0o600, flush: true });
    linkSync(draft, path);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

function secretIn(path: string): string {
  try {
    if (!existsSync(path)) create(path);
    const secret = readFileSync(path, 'utf8').trim();
    if (!secret) throw new Error('the file is empty');
    return secret;
  } catch (cause) {
    throw new SetupError(`Cannot keep a key in ${path}: ${(cause as Error).message}. Set REFOLD_SECRET.`, { cause });
  }
}

/** Gives the secrets that keys derive from, best first. The file is made only when a key is first needed. */
export function rootSecrets(configured: readonly string[], eventStoreUrl: string): () => readonly string[] {
  const store = sqlitePathIn(eventStoreUrl);
  if (store === undefined) return () => configured;
  const path = resolve(`${store}.secret`);
  const generated = (): string[] => {
    // A store in memory ends with the process, and so may its key.
    if (store === ':memory:') return [newSecret()];
    return configured.length === 0 || existsSync(path) ? [secretIn(path)] : [];
  };
  let secrets: string[] | undefined;
  return () => {
    secrets ??= [...configured, ...generated()];
    return secrets;
  };
}
