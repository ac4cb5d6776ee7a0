const BYTES_KEYS = new Set(['raw', 'bytes', 'fileWithBytes', 'file_with_bytes']);
/** These hold the peer's own JSON, which the SDK does not read. */
const OPAQUE_KEYS = new Set(['data', 'metadata']);

/** The SDK gives a file's bytes to `Buffer.from` unchecked, which makes a gigabyte of `{"length": 1e9}`. */
export function hasBytesThatAreNoText(json: unknown): boolean {
  for (const pending = [json]; pending.length > 0; ) {
    const value = pending.pop();
    if (typeof value !== 'object' || value === null) continue;
    for (const [key, inner] of Object.entries(value)) {
      if (typeof inner !== 'object' || inner === null || OPAQUE_KEYS.has(key)) continue;
      if (BYTES_KEYS.has(key)) return true;
      pending.push(inner);
    }
  }
  return false;
}
