import type { StoredEvent } from '../../aggregates/stored-event.ts';

/** Unlike an outage, it would happen again on every retry. */
export class UnappliableEvent extends Error {
  override readonly name = 'UnappliableEvent';
}

/** Blames the event for whatever the work throws, so the work must do no I/O. */
export function applying<Value>({ version, stream }: StoredEvent, work: () => Value): Value {
  try {
    return work();
  } catch (cause) {
    throw new UnappliableEvent(`Cannot apply event ${version} of ${stream}: ${(cause as Error).message}`, { cause });
  }
}
