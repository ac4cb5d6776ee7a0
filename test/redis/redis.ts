import { onTestFinished, vi } from 'vitest';
import { startDatabaseServer } from '../harness/database-server.ts';

/** A Redis that the test may crash and restart. It keeps nothing on disk. */
export async function ownRedis() {
  const server = await startDatabaseServer('redis');
  onTestFinished(server.remove);
  return server;
}

/** Catches the log for the length of the test, and gives a function that finds lines in it. */
export function logLines() {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  return (pattern) => write.mock.calls.map(([line]) => String(line)).filter((line) => pattern.test(line));
}
