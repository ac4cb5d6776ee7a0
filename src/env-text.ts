import { isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import type * as Dotenv from 'dotenv';

// Loaded on first use, so that an app with no env file does not pay for it at start.
const library = (): typeof Dotenv => createRequire(import.meta.url)('dotenv');

/** The variables of an env file, or nothing if it is not UTF-8. */
export function variablesIn(bytes: Buffer): Record<string, string> | undefined {
  const variables = library().parse(bytes);
  // Read as UTF-8, UTF-16 would set nothing, and another encoding would change a password. In a comment it is harmless.
  const hasBadValue = !isUtf8(bytes) && Object.values(variables).some((value) => value.includes('\uFFFD'));
  return hasBadValue || bytes.includes(0) ? undefined : variables;
}
