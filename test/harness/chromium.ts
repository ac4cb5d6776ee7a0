import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

export const chromiumPath =
  process.env.TEST_CHROMIUM ||
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find(existsSync);

export async function launchBrowser() {
  if (!chromiumPath) throw new Error('Chromium is not on PATH. Install it, or set TEST_CHROMIUM to its path.');
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath: chromiumPath, args: FLAGS });
}
