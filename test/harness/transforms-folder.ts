import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Where quick-start.cjs keeps what it has compiled, for one run of the tests. */
export default function setup({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), 'refold-transforms-'));
  provide('transformsFolder', folder);
  return () => rmSync(folder, { recursive: true, force: true });
}
