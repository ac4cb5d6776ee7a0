import { createLogger } from '../../adapters/logger.ts';
import { secretHider } from '../../secrets.ts';
import type { Settings } from '../../settings.ts';

/** One tool's forgotten `await` must not take every other run down with it. */
export function logLeakedRejections({ logLevel, secrets }: Settings): void {
  const logger = createLogger(logLevel, secretHider(secrets));
  process.on('unhandledRejection', (reason) => {
    // Not the whole object: an HTTP client's error carries the request, with its credentials.
    const cause = reason instanceof Error ? reason.stack : typeof reason === 'string' ? reason : undefined;
    logger.error({ cause }, 'A promise was rejected and nothing awaited it. Look for a missing await in the app.');
  });
}
