import { RESERVED_ID_PREFIX } from '../principal.ts';
import { ok, type Result } from '../refusal.ts';
import { unknownEvent } from '../stored-event.ts';

// One short stream lists the changes to users that are under way, so that those cut off by a crash are found
// without reading any other user.

export const OPEN_CHANGES_ID = `${RESERVED_ID_PREFIX}open-changes`;

/** `nameKeys` are of the usernames that the change takes or gives up. */
export type Change = { changeId: string; userId: string; revision: number; nameKeys: string[]; at: string };
export type OpenChanges = readonly Change[];

export type ChangeEvent =
  | { type: 'ChangeOpened'; at: string; change: Change }
  /** Holds all that is still needed, so that the events before it can be erased. */
  | { type: 'ChangeClosed'; at: string; open: OpenChanges };

export type ChangeCommand = { type: 'OpenChange' | 'CloseChange'; change: Change };

export const initial: OpenChanges = [];

export function evolve(open: OpenChanges, event: ChangeEvent): OpenChanges {
  switch (event.type) {
    case 'ChangeOpened':
      return [...open, event.change];
    case 'ChangeClosed':
      return event.open;
    default:
      return unknownEvent(event);
  }
}

export function decide(open: OpenChanges, { type, change }: ChangeCommand, at: string): Result<ChangeEvent[]> {
  const others = open.filter(({ changeId }) => changeId !== change.changeId);
  const isOpen = others.length < open.length;
  if (type === 'OpenChange') return ok(isOpen ? [] : [{ type: 'ChangeOpened', at, change }]);
  return ok(isOpen ? [{ type: 'ChangeClosed', at, open: others }] : []);
}
