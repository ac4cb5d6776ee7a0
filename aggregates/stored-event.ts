/** A fact. What people, models and tools wrote sits under `content`, apart from the rest. `at` is ISO 8601 in UTC. */
export type DomainEvent = { type: string; at: string; content?: object };

/** A place in the whole log. It is opaque, but a later position compares greater as a string. */
export type Position = string;

export type NewEvent<Event extends DomainEvent = DomainEvent> = {
  id: string;
  schemaVersion: number;
  /** The trace that the event belongs to. */
  correlationId: string;
  /** The event before the command that caused it, or null at the start of a stream. */
  causationId: string | null;
  event: Event;
};

export type StoredEvent<Event extends DomainEvent = DomainEvent> = NewEvent<Event> & {
  stream: string;
  /** The first event of a stream has version 1. */
  version: number;
  position: Position;
  /** The length of the event's JSON, for bounding caches and batches. */
  size: number;
};

export const SCHEMA_VERSION = 1;

/**
 * Gives a stored event in today's shape. Every fold reads through here, so this is where an old shape is upcast;
 * stored events are never rewritten.
 */
export function upcast<Event extends DomainEvent>(stored: StoredEvent): Event {
  if (stored.schemaVersion > SCHEMA_VERSION) {
    throw new Error(
      `Event ${stored.version} of ${stored.stream} has schema version ${stored.schemaVersion}, ` +
        `and this refold reads up to ${SCHEMA_VERSION}. Upgrade refold.`,
    );
  }
  return stored.event as Event;
}

/** For the last branch of a reducer: a new event type fails to compile, and one from a newer refold fails loudly. */
export function unknownEvent(event: never): never {
  throw new Error(`Unknown event type ${(event as DomainEvent).type}. It may come from a newer refold: upgrade.`);
}
