import { execFile } from 'node:child_process';
import { lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { ISOLATED, scratchFolder } from '../harness/server.ts';
import { expectMistake, project } from './refold.ts';

const INHERITED = Object.entries(process.env).filter(([name]) => !/^(VITEST|npm_)/.test(name));

/** Stands in for `npm install`, which needs a registry: it unpacks refold, and links this clone's other packages. */
async function install(folder, { dependencies: { refold, ...dependencies }, devDependencies }) {
  const installed = join(folder, 'node_modules/refold');
  mkdirSync(installed, { recursive: true });
  await promisify(execFile)('tar', ['xzf', join(folder, refold.slice('file:'.length)), '--strip-components=1'], {
    cwd: installed,
  });
  symlinkSync(resolve('node_modules'), join(installed, 'node_modules'));
  for (const name of Object.keys({ ...dependencies, ...devDependencies })) {
    const link = join(folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(resolve('node_modules', name), link);
  }
  mkdirSync(join(folder, 'node_modules/.bin'));
  const bins = { refold: 'refold/dist/src/cli/main.js', tsc: 'typescript/bin/tsc', vitest: 'vitest/vitest.mjs' };
  for (const [name, path] of Object.entries(bins)) symlinkSync(`../${path}`, join(folder, 'node_modules/.bin', name));
}

test('a new project holds its own copy of refold, type-checks, passes its test and runs', async () => {
  const folder = join(scratchFolder(), "Ada's Shop");
  const made = await project().refold(['init', folder, '--json']);
  expect(made).toMatchObject({ code: 0, stderr: '' });
  expect(JSON.parse(made.stdout).files).toEqual(expect.arrayContaining(['.gitignore', '.dockerignore']));
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  const manifest = JSON.parse(read('package.json'));
  expect(manifest).toMatchObject({
    name: 'ada-s-shop',
    allowScripts: { 'better-sqlite3': true },
    dependencies: { refold: expect.stringMatching(/^file:vendor/) },
  });
  await install(folder, manifest);
  // The manual tells its reader to copy this.
  expect(read('node_modules/refold/examples/copilotkit/page/keep-connected.ts')).toContain('keepConnected');

  const env = { ...Object.fromEntries(INHERITED), ...ISOLATED, NO_COLOR: '1' };
  function npm(args, input = '') {
    const running = promisify(execFile)('npm', ['--no-update-notifier', ...args], { cwd: folder, env });
    running.child.stdin.end(input);
    return running.then(
      ({ stdout }) => stdout,
      ({ stdout, stderr }) => expect.fail(stdout + stderr),
    );
  }
  const [, tested, chat] = await Promise.all([
    npm(['run', 'check']),
    npm(['test']),
    npm(['run', 'chat'], 'refund 250 on order 1001\nyes\n'),
  ]);
  expect(tested).toMatch(/Tests +3 passed/);
  expect(chat).toMatch(/Waiting for approval.*"refunded":250.*on its way/s);

  const [, volume] = /^VOLUME \/app\/(.*)$/m.exec(read('Dockerfile'));
  expect(readdirSync(join(folder, volume))).toContain('events.db');
});

test.each(['app.ts', 'package.json'])('where there is a %s, nothing is written', async (name) => {
  const { refold, lines, has } = project({ [name]: '{}', '.gitignore': 'mine' });
  expectMistake(await refold(['init']), `already has ${name}.`);
  expect([lines(name), lines('.gitignore'), has('Dockerfile'), has('vendor')]).toEqual([
    ['{}'],
    ['mine'],
    false,
    false,
  ]);
});

test("a new repository's README and .gitignore are kept, and secrets are ignored too", async () => {
  const { refold, lines } = project({ 'README.md': '# Mine', '.gitignore': 'node_modules/\n*.log' });
  expect(await refold(['init'])).toMatchObject({ code: 0, stderr: '' });
  expect(lines('README.md')).toEqual(['# Mine']);
  expect(lines('README.refold.md')).toContain('# A support agent on refold');
  expect(lines('.gitignore')).toEqual(['node_modules/', '*.log', '.refold/', '.env']);
});

test('a link to nowhere is not written through', async () => {
  const folder = scratchFolder();
  symlinkSync('elsewhere', join(folder, 'app.ts'));
  expectMistake(await project().refold(['init', folder]), 'already has app.ts.');
  expect([readdirSync(folder), lstatSync(join(folder, 'app.ts')).isSymbolicLink()]).toEqual([['app.ts'], true]);
});

test('a file is no folder for a project', async () => {
  expectMistake(await project({ shop: 'mine' }).refold(['init', 'shop']), 'Name another folder.');
});
