import { expect, test } from 'vitest';
import { mountDesk } from './desk.ts';

test('the page and its files need no token, and may load nothing from elsewhere', async () => {
  const { url } = await mountDesk({ expose: ['rest', 'console'] });
  const page = await fetch(`${url}/console/`);
  expect(page.url).toBe(`${url}/console`);
  const sources = page.headers
    .get('content-security-policy')
    .split(';')
    .map((directive) => directive.split(' '));
  expect(sources).toContainEqual(['default-src', "'none'"]);
  expect(sources).toContainEqual(['frame-ancestors', "'none'"]);
  expect(new Set(sources.flatMap(([, ...allowed]) => allowed))).toEqual(new Set(["'none'", "'self'", "'script'"]));
  const files = [...(await page.text()).matchAll(/(?:href|src)="(.*?)"/g)].map(([, path]) => new URL(path, page.url));
  const types = await Promise.all(
    files.map(async (file) => (await fetch(file)).headers.get('content-type').split(';')[0]),
  );
  expect(types).toEqual(['image/svg+xml', 'text/css', 'text/javascript']);
  for (const path of ['nothing.js', '..%2F..%2Fpackage.json'])
    expect((await fetch(`${url}/console/${path}`)).status).toBe(404);
});

test('a mounted router has a console only if it is asked to, and only beside the routes that it calls', async () => {
  const { url } = await mountDesk({ expose: ['rest'] });
  for (const path of ['/console', '/console/console.js']) expect((await fetch(url + path)).status).toBe(404);
  await expect(mountDesk({ expose: ['console'] })).rejects.toThrow("must have 'rest' beside 'console'");
});
