import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { ProcessesFirst } from './test/harness/processes-first.ts';
import { RAISED_LIMITS } from './test/harness/raised-limits.ts';

const source = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^refold$/, replacement: source('src/index.ts') },
      { find: /^refold\/testing$/, replacement: source('src/testing/index.ts') },
    ],
  },
  test: {
    exclude: ['**/node_modules/**', 'dist/**'],
    // Generous, because no test measures time: a limit only ends one that hangs.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
    globalSetup: ['test/harness/shared-servers.ts', 'test/harness/transforms-folder.ts'],
    setupFiles: 'test/harness/each-file.ts',
    // Loading refold and its libraries takes longer than most files' tests, so a worker does it once. A module that
    // several files import is therefore run once, and must declare no hook or test at its top level.
    isolate: false,
    sequence: { sequencer: ProcessesFirst },
    maxWorkers: 3,
    env: { LOG_LEVEL: 'silent', ...RAISED_LIMITS },
  },
});
