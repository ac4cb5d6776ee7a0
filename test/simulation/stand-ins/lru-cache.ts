import { LRUCache as Real } from 'lru-cache';

/** More than a seed fills. A cache allocates all its places at once, which would be most of what starting a node costs. */
const MAX_ENTRIES = 64;

export class LRUCache<Key extends object, Value extends object> extends Real<Key, Value> {
  constructor(options: Real.Options<Key, Value, unknown>) {
    super(options.max ? { ...options, max: Math.min(options.max, MAX_ENTRIES) } : options);
  }
}
