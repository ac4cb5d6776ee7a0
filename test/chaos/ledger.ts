import { appendFileSync, readFileSync } from 'node:fs';

// The outside world: a file that refold knows nothing of. One short append is whole, whoever is killed.
// An entry is `{ stage: 'begun' | 'done', tool, effect, key, pid }`, and `effect` names what is to happen once.

export const note = (file, entry) => appendFileSync(file, `${JSON.stringify(entry)}\n`);

export const readLedger = (file) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
