import { LRUCache } from 'lru-cache';
import { attempt, fail } from './problem.ts';
import type { Evaluated } from './scope.ts';

const MAX_CACHED = 2000;
const MAX_CACHED_CHARACTERS = 1024 * 1024;

/** Compiles each source once, within a bound. A source that does not compile throws its problem each time. */
export function compiledOnce<Form>(
  noun: string,
  maxCharacters: number,
  compile: (source: string) => Form,
): (source: string) => Form {
  const cache = new LRUCache<string, Evaluated<Form>>({
    max: MAX_CACHED,
    maxSize: MAX_CACHED_CHARACTERS,
    sizeCalculation: (_, source) => source.length + 1,
    memoMethod: (source) => attempt(() => compile(source)),
  });
  return (source) => {
    if (source.length > maxCharacters) fail(`The ${noun} is longer than the limit of ${maxCharacters} characters.`);
    const form = cache.get(source) ?? cache.memo(source);
    return form.problem === undefined ? form.value : fail(form.problem);
  };
}
