/** Listeners by key. It holds nothing for a key that nobody listens to. */
export class Listeners<Value, Detail = never> {
  private readonly byKey = new Map<string, Set<(value: Value, detail?: Detail) => void>>();

  watch(key: string, listener: (value: Value, detail?: Detail) => void): () => void {
    const listeners = this.byKey.get(key) ?? new Set();
    this.byKey.set(key, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.byKey.delete(key);
    };
  }

  announce(key: string, value: Value, detail?: Detail): void {
    for (const listener of this.byKey.get(key) ?? []) listener(value, detail);
  }
}
