// What an earlier build left in dist/ would be packed. Emptying the folder instead would break a server that runs from it.
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';

const DECLARED = '.tsbuildinfo';

/** `bundled` names what the bundler has just written, from dist/ down. */
export function removeStale(root, bundled) {
  const inDist = (name) => join(root, 'dist', name);
  const isCurrent = (name) => {
    if (name.startsWith('template/')) return existsSync(join(root, name));
    if (name.endsWith('.d.ts')) return existsSync(join(root, name.replace(/\.d\.ts$/, '.ts')));
    return name === DECLARED || name.startsWith('console/') || bundled.includes(name);
  };
  const stale = readdirSync(inDist('.'), { recursive: true })
    .map((name) => name.replaceAll(sep, '/'))
    .filter((name) => statSync(inDist(name)).isFile() && !isCurrent(name));
  for (const name of stale) rmSync(inDist(name));
  // Should the source come back, tsc would take its declaration for written.
  if (stale.some((name) => name.endsWith('.d.ts'))) rmSync(inDist(DECLARED), { force: true });
}
