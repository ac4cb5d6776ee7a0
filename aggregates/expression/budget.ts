import { asText, type Json, type JsonObject } from '../json.ts';
import { LimitReached } from './problem.ts';

// A replay must reach the same verdict on any machine, so work is counted and never timed.
const MAX_OPERATIONS = 2_000_000;
const CHARACTERS_PER_OPERATION = 16;
const OPERATIONS_PER_KEY = 4;
const MAX_OUTPUT_BYTES = 8 * 1024 * 1024;
const MAX_OUTPUT_DEPTH = 128;
const REMEMBERED_FROM_BYTES = 1024;

export function checkBytes(bytes: number): void {
  if (bytes > MAX_OUTPUT_BYTES) throw new LimitReached('The result is larger than the limit of 8 MiB.');
}

type Extent = { bytes: number; depth: number };

/** Values never change, so one that many results share is measured once. */
const extents = new WeakMap<object, Extent>();

function checkDepth(depth: number): void {
  if (depth > MAX_OUTPUT_DEPTH)
    throw new LimitReached(`The result nests past the limit of ${MAX_OUTPUT_DEPTH} levels.`);
}

function extentOf(value: Json, level: number): Extent {
  if (typeof value === 'string') return { bytes: Buffer.byteLength(value) + (level > 0 ? 2 : 0), depth: 0 };
  if (typeof value !== 'object' || value === null) return { bytes: String(value).length, depth: 0 };
  const known = extents.get(value);
  checkDepth(level + (known?.depth ?? 1));
  if (known) return known;
  const extent = { bytes: 1, depth: 1 };
  const add = (child: Json, keyBytes: number): void => {
    const { bytes, depth } = extentOf(child, level + 1);
    extent.bytes += keyBytes + bytes + 1;
    extent.depth = Math.max(extent.depth, depth + 1);
    checkBytes(extent.bytes);
  };
  if (Array.isArray(value)) for (const child of value) add(child, 0);
  else for (const [key, child] of Object.entries(value)) add(child, Buffer.byteLength(key) + 3);
  if (extent.bytes >= REMEMBERED_FROM_BYTES) extents.set(value, extent);
  return extent;
}

export function withinOutputLimit<Value extends Json>(value: Value): Value {
  checkBytes(extentOf(value, 0).bytes);
  return value;
}

/** What one evaluation may still do. Whatever grows with its operands is paid for before it is done. */
export class Budget {
  readonly #limit: number;
  #spent = 0;

  constructor(limit: number = MAX_OPERATIONS) {
    this.#limit = limit;
  }

  spend(operations: number): void {
    this.#spent += operations;
    if (this.#spent <= this.#limit) return;
    throw new LimitReached(`It takes more than the limit of ${this.#limit} operations. Do this work in a tool.`);
  }

  read(characters: number): void {
    this.spend(characters / CHARACTERS_PER_OPERATION);
  }

  write(characters: number): void {
    checkBytes(characters);
    this.read(characters);
  }

  /** At worst, a search compares much of what is sought at every position. */
  search(text: string, sought: string): void {
    this.read(text.length * (1 + sought.length / 64));
  }

  keysOf(object: JsonObject): string[] {
    const keys = Object.keys(object);
    this.spend(keys.length * OPERATIONS_PER_KEY);
    return keys;
  }

  /** Lists and objects print as JSON, and a missing value as nothing. */
  textOf(value: Json | undefined): string {
    if (value === undefined || value === null) return '';
    if (typeof value === 'object') this.spend(extentOf(value, 0).bytes / 8);
    return asText(value);
  }
}
