import type { InitializeHook, ResolveFnOutput, ResolveHook } from 'node:module';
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

export function freshened(resolved: ResolveFnOutput, { generation, imported }: FreshImports): ResolveFnOutput {
  const url = new URL(resolved.url);
  if (url.protocol !== 'file:' || !isUsersFile(fileURLToPath(url))) return resolved;
  imported.postMessage(fileURLToPath(url));
  url.searchParams.set('load', String(Atomics.load(generation, 0)));
  return { ...resolved, url: url.href };
}

export const resolve: ResolveHook = async (specifier, context, next) =>
  freshened(await next(specifier, context), shared);
