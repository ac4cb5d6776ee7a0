import { statSync } from 'node:fs';
import Module, { createRequire, type ResolveFnOutput, type ResolveHookContext, register } from 'node:module';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads';
import type { ModuleCache } from 'jiti';
import type { App } from '../../authoring/agent.ts';
import { workflowFiles } from '../../authoring/workflow-file.ts';
import type { Settings } from '../../settings.ts';
import { type FreshImports, freshened } from './fresh-imports.ts';
import { loadApp } from './load-app.ts';
import { isUsersFile } from './users-files.ts';

/** Polling also sees editors that save by renaming, and folders mounted into a container. */
const POLL_MS = 150;

const required = createRequire(import.meta.url).cache;

function changedAtMs(path: string): number | undefined {
  try {
    return statSync(path).ctimeMs;
  } catch {
    return undefined;
  }
}

type Resolve<Rest extends unknown[] = []> = (
  specifier: string,
  context: ResolveHookContext,
  ...rest: Rest
) => ResolveFnOutput;

/** Node 20's types lack this. */
type WithHooks = typeof Module & { registerHooks(hooks: { resolve: Resolve<[next: Resolve]> }): void };

/** From Node 26 on, `register` prints a warning that it is deprecated. */
function hookImports(data: FreshImports): void {
  if (Number.parseInt(process.versions.node, 10) < 26) {
    register('./fresh-imports.js', import.meta.url, { data, transferList: [data.imported] });
    return;
  }
  (Module as WithHooks).registerHooks({
    resolve(specifier, context, next) {
      const resolved = next(specifier, context);
      // These hooks also see `require`, whose cache is cleared instead.
      return context.conditions.includes('import') ? freshened(resolved, data) : resolved;
    },
  });
}

/** An app that can be loaded again in this process, and that knows which files it came from. */
export class WatchedApp {
  private readonly generation = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  private readonly imported = new MessageChannel();
  private readonly seenAtMs = new Map<string, number | undefined>();
  private readonly workflows = new Set<string>();
  private modules: ModuleCache = {};
  private loadedAtMs = 0;
  private isBroken = false;

  constructor(
    private readonly path: string,
    private readonly settings: Settings,
  ) {
    hookImports({ generation: this.generation, imported: this.imported.port2 });
    workflowFiles.subscribe((file) => this.workflows.add(String(file)));
  }

  async load(): Promise<App> {
    Atomics.add(this.generation, 0, 1);
    for (const file of Object.keys(required).filter(isUsersFile)) delete required[file];
    this.modules = {};
    this.workflows.clear();
    this.loadedAtMs = Date.now();
    this.isBroken = true;
    try {
      const app = await loadApp(this.path, this.settings, this.modules);
      this.isBroken = false;
      return app;
    } finally {
      // A load that fails has not reached every file, so the earlier ones stay watched.
      if (!this.isBroken) this.seenAtMs.clear();
      for (const file of this.seenAtMs.keys()) this.seenAtMs.set(file, this.asLoaded(file));
      this.noteNewFiles();
    }
  }

  /** Resolves once the source has changed and the writing has stopped, or when the signal aborts. */
  async changed(signal: AbortSignal): Promise<void> {
    let hasChanged = false;
    while (!signal.aborted) {
      await sleep(POLL_MS);
      this.noteNewFiles();
      const changes = [...this.seenAtMs].filter(([file, atMs]) => changedAtMs(file) !== atMs);
      if (hasChanged && changes.length === 0) return;
      for (const [file] of changes) this.seenAtMs.set(file, changedAtMs(file));
      hasChanged ||= changes.length > 0;
    }
  }

  /** A file that was saved during the load may have been read before that, and so counts as changed. */
  private asLoaded(file: string): number | undefined {
    const atMs = changedAtMs(file);
    return atMs !== undefined && atMs > this.loadedAtMs && atMs <= Date.now() ? undefined : atMs;
  }

  private noteNewFiles(): void {
    const loaded = [...Object.keys(this.modules), ...Object.keys(required), ...this.takeImported()];
    const files = [resolve(this.path), ...this.workflows, ...loaded.filter(isUsersFile)];
    for (const file of files) if (!this.seenAtMs.has(file)) this.seenAtMs.set(file, this.asLoaded(file));
    if (!this.isBroken) return;
    // The cure may be a file that does not exist yet.
    for (const folder of files.map(dirname))
      if (!this.seenAtMs.has(folder)) this.seenAtMs.set(folder, this.asLoaded(folder));
  }

  private *takeImported(): Generator<string> {
    const { port1 } = this.imported;
    for (let next = receiveMessageOnPort(port1); next; next = receiveMessageOnPort(port1)) yield next.message;
  }
}
