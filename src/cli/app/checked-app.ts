import type { App } from '../../authoring/agent.ts';
import { type CompiledAgent, compileApp } from '../../authoring/compile.ts';
import type { Settings } from '../../settings.ts';
import { loadAppQuietly } from './load-app.ts';

/** Loads an app and throws for its mistakes. It opens no store, and needs no model to be set up. */
export async function checkedApp(
  path: string,
  settings: Settings,
): Promise<{ app: App; served: Map<string, CompiledAgent> }> {
  const app = await loadAppQuietly(path, settings);
  return { app, served: compileApp(app, settings.limits) };
}
