import { fileURLToPath } from 'node:url';
import { afterAll, inject, vi } from 'vitest';

// These are for the processes that tests start, which reach only loopback and so need no certificates.
process.env.NODE_OPTIONS = `--require ${JSON.stringify(fileURLToPath(new URL('quick-start.cjs', import.meta.url)))}`;
process.env.TEST_TRANSFORMS_FOLDER = inject('transformsFolder');
delete process.env.NODE_EXTRA_CA_CERTS;

// The next file runs in this same process.
afterAll(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});
