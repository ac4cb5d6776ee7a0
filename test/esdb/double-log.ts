import { randomUUID } from 'node:crypto';

const RECORD_BYTES = 97n;
export const sizeOnDisk = ({ type, data, metadata }) => data.length + metadata.length + 2 * type.length;
const jsonEvent = (type, data) => ({
  id: randomUUID(),
  type,
  contentType: 'application/json',
  data: Buffer.from(typeof data === 'string' ? data : JSON.stringify(data)),
  metadata: Buffer.alloc(0),
});

/** What an EventStoreDB holds, with its system projections on. Nodes of one cluster share it. */
export class DoubleLog {
  /** `$all`. */
  events = [];
  listeners = new Set();
  #streams = new Map();
  /** Every offset at which a record has begun. A read from any other is refused. */
  #offsets = new Set([0n]);
  // Just short of where a position gains a hexadecimal digit, and too large for a JavaScript number.
  #offset = 2n ** 56n - 20_000n;

  constructor() {
    this.write('$$$scavenges', '$metadata', { $maxAge: 2592000 });
    this.write('$user-admin', '$UserCreated', { loginName: 'admin' });
  }

  /** As another application would. */
  write(stream, type, data = {}) {
    this.append(stream, 'any', [jsonEvent(type, data)]);
  }

  /** As an old client's transaction would, which leaves commit and prepare positions that differ. */
  writeTransaction(stream, count) {
    const prepared = Array.from({ length: count }, () => this.#add(stream, jsonEvent('Old', {})));
    const commit = this.#advance(0);
    for (const event of prepared) event.commit = commit;
  }

  lastRevision = (stream) => (this.#streams.get(stream)?.length ?? 0) - 1;

  /** Gives the last event that was sent, or nothing for a wrong expected revision, which is -1 for no stream. */
  append(stream, expected, proposed) {
    const stored = this.#streams.get(stream) ?? [];
    const start = expected === 'any' ? stored.findIndex((event) => event?.id === proposed[0].id) : expected + 1;
    if (start >= 0 && start !== stored.length) {
      // A repeat is known by its ids alone, even if they have been truncated since.
      const isRepeat = proposed.every(({ id }, index) => stored[start + index]?.id === id);
      return isRepeat ? stored[start + proposed.length - 1] : undefined;
    }
    const added = proposed.map((event) => this.#add(stream, event));
    if (!stream.startsWith('$')) {
      for (const { type, revision } of added) this.#add(`$et-${type}`, jsonEvent('$>', `${revision}@${stream}`));
    }
    return added.at(-1);
  }

  /** Nothing if there is no such stream. */
  readStream(stream) {
    return this.#streams.get(stream)?.slice(this.#truncatedBefore(stream));
  }

  resolve(link) {
    const [, revision, stream] = /^(\d+)@(.*)$/s.exec(link.data.toString());
    return this.#streams.get(stream)[revision];
  }

  isOffset = (offset) => this.#offsets.has(offset);

  /** Until this is called, `$all` shows truncated events. */
  scavenge() {
    const isKept = ({ stream, revision }) => revision >= this.#truncatedBefore(stream);
    for (const event of this.events) if (!isKept(event)) this.#streams.get(event.stream)[event.revision] = undefined;
    this.events = this.events.filter(isKept);
    this.write('$scavenges', '$scavengeCompleted');
  }

  #truncatedBefore(stream) {
    const metadata = this.#streams.get(`$$${stream}`)?.at(-1);
    return (metadata?.contentType === 'application/json' && JSON.parse(metadata.data).$tb) || 0;
  }

  #add(stream, proposed) {
    if (!this.#streams.has(stream)) this.#streams.set(stream, []);
    const prepare = this.#advance(sizeOnDisk(proposed) + stream.length);
    const event = { ...proposed, stream, revision: this.lastRevision(stream) + 1, commit: prepare, prepare };
    this.#streams.get(stream).push(event);
    this.events.push(event);
    for (const listener of this.listeners) listener(event);
    return event;
  }

  #advance(bytes) {
    const offset = this.#offset;
    this.#offsets.add(offset);
    this.#offset += RECORD_BYTES + BigInt(bytes);
    return offset;
  }
}
