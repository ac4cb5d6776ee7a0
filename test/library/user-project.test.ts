import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ISOLATED, scratchFolder } from '../harness/server.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const project = mkdtempSync(join(tmpdir(), 'refold-project-'));
const blocksOf = (page) =>
  [...readFileSync(join(root, page), 'utf8').matchAll(/^```ts\r?\n(.*?)^```/gms)].map(([, code]) => code);
const examples = [
  'docs/agents.md',
  'docs/approvals.md',
  'docs/flows.md',
  'docs/memory.md',
  'docs/plans.md',
  'docs/delegation.md',
  'docs/testing.md',
  'docs/observability.md',
].flatMap(blocksOf);
/** The other whole programs that need only refold and zod. They are compiled here, and run by their topics' tests. */
const apps = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith('.md'))
  .flatMap(blocksOf)
  .filter((code) => !examples.includes(code) && /from 'refold/.test(code) && !/from '(?!refold|zod|node:)/.test(code));
/** Shorter than every timer that a program could be left waiting for. */
const EXIT_WITHIN_MS = 45_000;

function node(args, cwd = scratchFolder()) {
  const options = { cwd, env: { ...process.env, ...ISOLATED }, timeout: EXIT_WITHIN_MS };
  return new Promise((resolve) =>
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ exit: error?.signal ?? error?.code ?? 0, stdout, stderr }),
    ),
  );
}

const write = (name, text) => writeFileSync(join(project, name), text);
const edit = (name, from, to) => {
  const text = readFileSync(join(project, name), 'utf8');
  expect(text).toMatch(from);
  write(name, text.replace(from, to));
};

function program(name, code) {
  const imports =
    "import { start } from 'refold'; import { scriptedModel } from 'refold/testing'; import { z } from 'zod';";
  write(name, `${imports}\n${code}`);
  return node([join(project, name)]);
}

let compiled = {};

// The built package as npm would install it, beside a zod of the user's own that passes for an early 4.0.
beforeAll(async () => {
  const installed = join(project, 'node_modules/refold');
  cpSync(join(root, 'test/library/project'), project, { recursive: true });
  for (const name of ['dist', 'package.json']) cpSync(join(root, name), join(installed, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(installed, 'node_modules'));
  mkdirSync(join(project, 'node_modules/@types'));
  symlinkSync(join(root, 'node_modules/@types/node'), join(project, 'node_modules/@types/node'));
  const filter = (path) => !/zod[/\\](src|v3)$|\.cjs$/.test(path);
  cpSync(join(root, 'node_modules/zod'), join(project, 'node_modules/zod'), { recursive: true, filter });
  edit('node_modules/zod/package.json', /"version": ".*"/, '"version": "4.0.0"');
  edit('node_modules/zod/v4/core/versions.d.cts', /minor: \d+/, 'minor: 0');
  edit('node_modules/zod/v4/core/registries.js', /__zod_globalRegistry/g, '__zod_ownRegistry');

  const compilerOptions = {
    strict: true,
    declaration: true,
    skipLibCheck: true,
    module: 'nodenext',
    target: 'es2023',
    types: ['node'],
  };
  write('tsconfig.json', JSON.stringify({ compilerOptions }));
  write('package.json', '{ "type": "module" }');
  for (const [index, code] of examples.entries()) write(`example-${index}.ts`, code);
  for (const [index, code] of apps.entries()) write(`app-${index}.ts`, code);
  compiled = await node([join(root, 'node_modules/typescript/bin/tsc')], project);
});

afterAll(() => rmSync(project, { recursive: true, force: true }));

test('types flow from the schemas, mistakes do not compile, and an app can be exported with declarations', () => {
  expect(apps.length).toBeGreaterThan(5);
  expect(compiled).toEqual({ exit: 0, stdout: '', stderr: '' });
  expect(readFileSync(join(project, 'shop.d.ts'), 'utf8')).toContain('import("refold").App<');
});

test.each(examples.map((code, index) => [index, code]))(
  'example %i of the manual prints what it says, and exits',
  async (index, code) => {
    const stdout = [...code.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map(([, line]) => `${line}\n`).join('');
    expect(stdout).not.toBe('');
    expect(await node([join(project, `example-${index}.js`)])).toEqual({ exit: 0, stdout, stderr: '' });
  },
);

test("the user's own zod checks a call, and its descriptions reach the model", async () => {
  const { stdout, stderr } = await program(
    'own-zod.js',
    `const inner = scriptedModel([{ toolCalls: [{ name: 's.t', input: { n: 'x' } }, { name: 's.t', input: {} }] }, 'Done.']);
    let offered;
    const model = { ...inner, doStream: (call) => ((offered = call.tools[0].inputSchema), inner.doStream(call)) };
    const t = { input: z.object({ n: z.number().default(1).describe('In cents.') }), run: ({ n }) => n };
    const runtime = await start({ agents: [{ name: 'a', model, services: [{ name: 's', tools: { t } }] }] });
    await runtime.run('a', 'Go.');
    await runtime.stop();
    console.log(JSON.stringify([offered, ...inner.requests[1].toolResults.map(({ value }) => value)]));`,
  );
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toMatchObject([
    { properties: { n: { description: 'In cents.' } } },
    { code: 'invalid_input' },
    1,
  ]);
});

test.each([
  ['tools, wrappers, models and approvals', ['tool', 'wrapper', 'model', 'output', 'approval']],
  ['hooks', ['hook', 'instructions']],
])('a process exits by itself after stop(), while %s hang', async (_what, names) => {
  const ended = await program(
    `${names[0]}.js`,
    `const names = ${JSON.stringify(names)};
    let hanging = 0, allHang;
    const ready = new Promise((resolve) => (allHang = resolve));
    const hang = () => new Promise(() => ++hanging === names.length && allHang());
    const calls = scriptedModel([{ toolCalls: [{ name: 's.t', input: {} }] }]);
    const using = (options) => [{ name: 's', tools: { t: { input: z.object({}), run() {}, ...options } } }];
    const agents = [
      { name: 'tool', services: using({ run: hang }) },
      { name: 'wrapper', wrap: hang },
      { name: 'model', model: scriptedModel(hang) },
      { name: 'output', model: scriptedModel(['1']), output: z.number().refine(hang) },
      { name: 'approval', services: using({ approval: true, approvalTimeoutMs: 600000 }) },
      { name: 'hook', approve: hang },
      { name: 'instructions', instructions: hang },
    ].map((agent) => ({ model: calls, services: using(), ...agent }));
    const runtime = await start({ agents }, { env: { SERVER_SHUTDOWN_TIMEOUT_SECONDS: '0', LIMIT_CANCEL_GRACE_MS: '10' } });
    const runs = names.map((name) => runtime.run(name, 'Go.'));
    runs[names.indexOf('approval')]?.then(hang);
    await ready;
    await runtime.stop();
    console.log((await Promise.all(runs)).length);`,
  );
  expect(ended).toEqual({ exit: 0, stdout: `${names.length}\n`, stderr: '' });
});
