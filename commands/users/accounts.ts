import type { StreamKind } from '../../aggregates/identifiers.ts';
import type { Result } from '../../aggregates/refusal.ts';
import type { DomainEvent } from '../../aggregates/stored-event.ts';
import { decide, type UserCommand } from '../../aggregates/user/decide.ts';
import type { UserEvent } from '../../aggregates/user/events.ts';
import * as openChanges from '../../aggregates/user/open-changes.ts';
import * as password from '../../aggregates/user/password.ts';
import { evolve, initial, type User } from '../../aggregates/user/state.ts';
import * as username from '../../aggregates/user/username.ts';
import type { Ports } from '../ports.ts';
import { type Aggregate, Repository } from '../repository.ts';

/** Refuses when too many are waiting. */
export interface PasswordHasher {
  hash(password: string): Promise<Result<string>>;
  /** With no hash it gives false, after the same work. */
  verify(hash: string | undefined, password: string): Promise<Result<boolean>>;
}

type AccountPorts = Omit<Ports, 'catalog'>;

type Streams<State, Command, Event extends DomainEvent> = Repository<State, Command & { traceId: string }, Event>;

/** What every use case of users works with. Each stream is read when it is needed, and none at the start. */
export type Accounts = Pick<Ports, 'store' | 'clock' | 'ids'> & {
  hasher: PasswordHasher;
  users: Streams<User, UserCommand, UserEvent>;
  usernames: Streams<username.Reservation, username.UsernameCommand, username.UsernameEvent>;
  passwords: Streams<password.Hashes, password.PasswordCommand, password.PasswordEvent>;
  openChanges: Streams<openChanges.OpenChanges, openChanges.ChangeCommand, openChanges.ChangeEvent>;
  /** The last change in line in this process, by user id. */
  lastInLine: Map<string, Promise<unknown>>;
};

const CACHE_BYTES = 4 * 1024 * 1024;

export function createAccounts(ports: AccountPorts, hasher: PasswordHasher): Accounts {
  const streams = <State, Command, Event extends DomainEvent>(
    kind: StreamKind,
    rules: Pick<Aggregate<State, Command, Event>, 'initial' | 'evolve' | 'decide'>,
  ): Streams<State, Command, Event> =>
    new Repository<State, Command & { traceId: string }, Event>(
      { ...rules, kind, traceOf: (_state, { traceId }) => traceId },
      ports,
      CACHE_BYTES,
    );
  const { store, clock, ids } = ports;
  return {
    store,
    clock,
    ids,
    hasher,
    users: streams('user', { initial, evolve, decide }),
    usernames: streams('username', username),
    passwords: streams('password', password),
    openChanges: streams('user', openChanges),
    lastInLine: new Map(),
  };
}
