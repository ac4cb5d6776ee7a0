import type { Request } from 'express';
import type { Refusal } from '../../aggregates/refusal.ts';
import type { TaskCaller } from '../../commands/tasks/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { isJsonRpc } from './errors.ts';

const OPERATION = /push|cancel|subscribe|send|stream|list|card/;

/** The same in every dialect. JSON-RPC has one path, and a flood of sends must not use up the cancels. */
function routeOf(req: Request): string {
  const path = req.path.replace(/^(\/v1)?\/tasks$/, 'list').replace(/\/tasks\/[^/]*?(?=\/|:\w+$|$)/, '');
  const named: unknown = isJsonRpc(req) ? req.body?.method : path;
  const [word = 'get'] = (typeof named === 'string' ? OPERATION.exec(named.toLowerCase()) : null) ?? [];
  return word === 'stream' ? 'send' : word;
}

export const limitCall = async (
  { governor }: Dependencies,
  req: Request,
  caller?: TaskCaller,
): Promise<Refusal | undefined> =>
  caller?.peer?.isLocal
    ? undefined
    : governor?.limitRate(req, { scope: 'a2a', route: routeOf(req) }, caller?.principal);
