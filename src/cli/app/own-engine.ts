import { Console } from 'node:console';
import type { App } from '../../authoring/agent.ts';
import { type Engine, startEngine } from '../../engine.ts';
import type { Settings } from '../../settings.ts';
import { logLeakedRejections } from './leaked-rejections.ts';
import { loadApp } from './load-app.ts';

/** For a command whose standard output is its result, and not what the app logs. */
export function loadAppQuietly(path: string, settings: Settings): Promise<App> {
  logLeakedRejections(settings);
  Object.assign(console, new Console(process.stderr));
  return loadApp(path, settings);
}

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
