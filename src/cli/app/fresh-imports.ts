import type { InitializeHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import { isUsersFile } from './users-files.ts';

// Module hooks. jiti leaves plain ES modules to Node, which keeps each for ever under its URL. So the user's own get a
// new URL with every load.

export type FreshImports = { generation: Int32Array; imported: MessagePort };

let shared: FreshImports;

export const initialize: InitializeHook<FreshImports> = (data) => {
  shared = data;
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  const resolved = await next(specifier, context);
  const url = new URL(resolved.url);
  if (url.protocol !== 'file:' || !isUsersFile(fileURLToPath(url))) return resolved;
  shared.imported.postMessage(fileURLToPath(url));
  url.searchParams.set('load', String(Atomics.load(shared.generation, 0)));
  return { ...resolved, url: url.href };
};
