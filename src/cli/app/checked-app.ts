import { Console } from 'node:console';
import type { App } from '../../authoring/agent.ts';
import { type CompiledAgent, compileApp } from '../../authoring/compile.ts';
import type { Settings } from '../../settings.ts';
import { loadApp } from './load-app.ts';

/** Loads an app and throws for its mistakes. It opens no store, and needs no model to be set up. */
export async function checkedApp(
  path: string,
  settings: Settings,
): Promise<{ app: App; served: Map<string, CompiledAgent> }> {
  // Standard output is for the result, and not for what the app logs.
  Object.assign(console, new Console(process.stderr));
  const app = await loadApp(path, settings);
  return { app, served: compileApp(app, settings.limits) };
}
