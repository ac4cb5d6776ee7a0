import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { LRUCache } from 'lru-cache';
import { isOwner, type Owner } from '../../aggregates/principal.ts';

const MAX_SESSIONS = 10_000;

/** `ended` is also what another's session looks like. */
type Found<Kind> = Kind | 'ended' | 'unknown';

/** The open connections of one transport. When there are too many, the one that was unused longest is closed. */
export class Sessions<Kind extends Transport> {
  private readonly open = new LRUCache<string, { owner: Owner; transport: Kind }>({
    max: MAX_SESSIONS,
    disposeAfter: ({ transport }) => void transport.close(),
  });
  private readonly ended = new LRUCache<string, true>({ max: MAX_SESSIONS });

  constructor(closing: AbortSignal) {
    closing.addEventListener('abort', () => this.open.clear());
  }

  add(id: string, owner: Owner, transport: Kind): void {
    this.open.set(id, { owner, transport });
  }

  end(id: string): void {
    this.ended.set(id, true);
    this.open.delete(id);
  }

  find(id: string, who: Owner): Found<Kind> {
    const session = this.open.get(id);
    if (session) return isOwner(who, session.owner) ? session.transport : 'ended';
    return this.ended.has(id) ? 'ended' : 'unknown';
  }
}
