import { type Engine, startEngine } from '../../engine.ts';
import type { Settings } from '../../settings.ts';
import { loadAppQuietly } from './load-app.ts';

/** Its worker takes only the runs that are added to `ownRuns`, so a server may share the store. */
export async function withOwnEngine<Value>(
  path: string,
  settings: Settings,
  work: (engine: Engine, ownRuns: Set<string>) => Promise<Value>,
): Promise<Value> {
  const ownRuns = new Set<string>();
  const engine = await startEngine(await loadAppQuietly(path, settings), settings, { onlyRuns: ownRuns });
  try {
    return await work(engine, ownRuns);
  } finally {
    await engine.stop();
  }
}
