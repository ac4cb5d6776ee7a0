import { expect, test } from 'vitest';
import { expectMistake, project } from './refold.ts';

const appOf = (...names) =>
  `export default { agents: ${JSON.stringify(names.map((name) => ({ name, model: 'ollama/none' })))} };`;

test.each([
  ['a missing file', undefined, /no file app\.ts/],
  ['a syntax error', 'const a = 1;\r\nconst = ;', /app\.ts:2: Unexpected token/],
  ['a throw', 'type A = 1;\n\nthrow new Error("no\\ndatabase \\x1b[2J");', /app\.ts:3: no database \\u001b\[2J/],
  ['a missing package', 'import "not-installed";', /app\.ts.*not-installed/],
  ['no default export', 'export const agents = [];', /no default export/],
  ['a misspelt option', 'export default { agents: [{ name: "a", aprove: 1 }] };', /Agent a.*aprove/],
])('%s stops the start with one line, and makes no store', async (_name, source, text) => {
  const { refold, has } = project(source === undefined ? {} : { 'app.ts': source });
  expectMistake(await refold(['dev', 'app.ts']), text);
  expect(has('.refold')).toBe(false);
});

test.each([
  [['runs'], {}, /no store at \.refold/],
  [['show', 'x'], {}, /no store at \.refold/],
  [['runs', '--status', 'done'], {}, /--status must be one of/],
  [['runs', '--limit', '0'], {}, /--limit.*whole number/],
  [['serv'], {}, /Did you mean serve/],
  [['token', 'ada'], {}, /JWT_SECRET/],
  [['token', 'ada'], { SERVER_PORT: 'http' }, /SERVER_PORT must be/],
  [['token', 'refold:app'], { JWT_SECRET: 'x' }, /must not start with/],
  [['run', 'app.ts', '{"a":'], {}, /not valid JSON/],
  [['run', 'app.ts', 'hi'], { MODEL_PROVIDER_DEFAULT: 'ollama' }, /several agents.*one, two/],
])('%j with %j is refused in one line, and makes no store', async (args, env, text) => {
  const { refold, has } = project({ 'app.ts': appOf('one', 'two') });
  expectMistake(await refold(args, { env }), text);
  expect(has('.refold')).toBe(false);
});

test('a reader that closes the pipe is no failure', async () => {
  const { child, exited } = project().launch(['token', 'ada'], { JWT_SECRET: 'x' });
  child.stdout.destroy();
  expect(await exited).toMatchObject({ code: 0, stderr: '' });
});
