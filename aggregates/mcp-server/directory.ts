import { OrderedMap } from 'immutable';
import { isOwner, type Owner } from '../principal.ts';
import { invalid, ok, type Result } from '../refusal.ts';
import { unknownEvent } from '../stored-event.ts';
import { serverIdOf } from './state.ts';

// One short stream names every server, so that they can be found without a table. A server is listed just before it is
// registered, and only its own stream says how it stands.

export const DIRECTORY = 'all';
const MAX_SERVERS_OF_AN_OWNER = 100;

export type Entry = { code: string; owner: Owner };

/** By server id, oldest first. */
export type Directory = OrderedMap<string, Entry>;
export type DirectoryEvent = Entry & { type: 'McpServerListed'; at: string };
export type DirectoryCommand = Entry & { traceId: string };

export const initial: Directory = OrderedMap();

export function evolve(directory: Directory, event: DirectoryEvent): Directory {
  if (event.type !== 'McpServerListed') return unknownEvent(event as never);
  const { code, owner } = event;
  return directory.set(serverIdOf(owner, code), { code, owner });
}

export function decide(directory: Directory, { code, owner }: DirectoryCommand, at: string): Result<DirectoryEvent[]> {
  if (directory.has(serverIdOf(owner, code))) return ok([]);
  return directory.count((entry) => isOwner(entry.owner, owner)) < MAX_SERVERS_OF_AN_OWNER
    ? ok([{ type: 'McpServerListed', at, code, owner }])
    : invalid({ field: 'server_code', reason: `is past an owner's ${MAX_SERVERS_OF_AN_OWNER} servers: update one` });
}
