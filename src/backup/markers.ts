import { isMarker as isDelegationMarker } from '../../aggregates/delegation/lifecycle.ts';
import { isMarker as isRunMarker } from '../../aggregates/run/erasure.ts';
import type { DomainEvent } from '../../aggregates/stored-event.ts';
import { isMarker as isThreadMarker } from '../../aggregates/thread/erasure.ts';
import type { UserEvent } from '../../aggregates/user/events.ts';
import type { ChangeEvent } from '../../aggregates/user/open-changes.ts';
import type { PasswordEvent } from '../../aggregates/user/password.ts';
import type { UsernameEvent } from '../../aggregates/user/username.ts';
import { isMarker as isWebhooksMarker } from '../../aggregates/webhook/state.ts';

type OfUsers = (UserEvent | UsernameEvent | PasswordEvent | ChangeEvent)['type'];

const OF_USERS: readonly string[] = [
  'UserDeleted',
  'UsernameReleased',
  'HashesDropped',
  'ChangeClosed',
] satisfies OfUsers[];

/** Whether the events before this one in its stream are deleted once it is stored. */
export const isMarker = (event: DomainEvent): boolean =>
  isRunMarker(event) ||
  isThreadMarker(event) ||
  isDelegationMarker(event) ||
  isWebhooksMarker(event) ||
  OF_USERS.includes(event.type);
