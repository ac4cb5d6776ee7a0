import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { removeStale } from '../.ci/remove-stale.mjs';
import { scratchFolder } from './harness/server.ts';

test('a build removes what an earlier one left, and nothing else', () => {
  const root = scratchFolder();
  const sources = ['src/a.ts', 'template/a.ts'];
  const current = ['dist/chunks/a.js', 'dist/src/a.d.ts', 'dist/template/a.ts', 'dist/console/index.html'];
  const stale = ['dist/chunks/b.js', 'dist/src/b.d.ts', 'dist/template/b.ts', 'dist/.tsbuildinfo'];
  const all = [...sources, ...current, ...stale];
  for (const name of all) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), '');
  }
  removeStale(root, ['chunks/a.js']);
  expect(all.filter((name) => existsSync(join(root, name)))).toEqual([...sources, ...current]);
});
