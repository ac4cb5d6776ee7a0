import { onTestFinished, vi } from 'vitest';

/** Gives a function that reads the log lines written since. */
export function captureLogs() {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  return () => write.mock.calls.flatMap(([line]) => (String(line).startsWith('{') ? [JSON.parse(String(line))] : []));
}
