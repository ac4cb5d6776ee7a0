import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, expect, onTestFinished } from 'vitest';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];
const WAIT_MS = 30_000;

export const chromiumPath =
  process.env.TEST_CHROMIUM ||
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find(existsSync);

/** For `describe.skipIf(lacksBrowser)`. Where no test may be skipped, the launch fails instead. */
export const lacksBrowser = !chromiumPath && !process.env.TEST_REQUIRE_SERVERS;

export async function launchBrowser() {
  if (!chromiumPath) throw new Error('Chromium is not on PATH. Install it, or set TEST_CHROMIUM to its path.');
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath: chromiumPath, args: FLAGS });
}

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
