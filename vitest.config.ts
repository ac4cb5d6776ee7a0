import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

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
    globalSetup: 'test/harness/shared-servers.ts',
    maxWorkers: 3,
    env: { LOG_LEVEL: 'silent' },
  },
});
