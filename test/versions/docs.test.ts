import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openStudio } from './studio.ts';

test("the manual's requests save a workflow and run it", async () => {
  const studio = await openStudio();
  const { token, reach } = await studio.as('ada');
  const [, requests] = /```http\n([\s\S]*?)\n```/.exec(readFileSync('docs/workflow-versions.md', 'utf8'));
  for (const request of requests.split('\n\n')) {
    const [line, ...rest] = request.split('\n');
    const status = Number(rest.pop());
    const [method, path] = line.split(' ');
    expect((await studio.api(method, path, { token, body: rest.join('\n') || undefined })).status, line).toBe(status);
  }
  await reach('first', 'success');
  expect(studio.notes).toEqual(['Hello, Ada']);
});
