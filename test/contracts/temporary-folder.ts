import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'refold-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export const temporaryStorePath = () => join(temporaryFolder(), 'events.db');

export async function closedAfterTest(opening) {
  const opened = await opening;
  onTestFinished(() => opened.close());
  return opened;
}
