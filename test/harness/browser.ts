import { afterAll, expect, onTestFinished } from 'vitest';
import { chromiumPath, launchBrowser } from './chromium.ts';

const WAIT_MS = 30_000;

/** For `describe.skipIf(lacksBrowser)`. Where no test may be skipped, the launch fails instead. */
export const lacksBrowser = !chromiumPath && !process.env.TEST_REQUIRE_SERVERS;

/**
 * Call it at the top of a test file. Gives `newPage(contextOptions)`: a page with a profile of its own, for the length
 * of the test, in one browser for the file. An uncaught error in the page fails the test.
 */
export function useBrowser() {
  let launched = null;
  afterAll(async () => (await launched)?.close());
  return async (contextOptions = {}) => {
    launched ??= launchBrowser();
    const context = await (await launched).newContext(contextOptions);
    context.setDefaultTimeout(WAIT_MS);
    const uncaught = [];
    context.on('weberror', (thrown) => uncaught.push(thrown.error().stack));
    onTestFinished(async () => {
      await context.close();
      expect(uncaught).toEqual([]);
    });
    return context.newPage();
  };
}
