// Node spends most of a start on finding modules, so refold's hundreds of files are joined into a few.
import { chmodSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'rolldown';
import { removeStale } from './.ci/remove-stale.mjs';

const PUBLIC = ['src/index', 'src/testing/index', 'src/cli/main'];
const FOR_TESTS_AND_BENCH = [
  'src/adapters/event-store/index',
  'src/adapters/coordination/index',
  'gateways/identity/sign-token',
];

/** Each is slow for Node to load, and none of its objects passes to the user's code. */
const JOINED_LIBRARIES = ['kysely', 'jose', 'xstate', 'immutable', 'ipaddr.js', 'safe-stable-stringify'];

const CONSOLE = 'gateways/console/page';
const CONSOLE_STYLES = ['base', 'shell', 'run/run', 'chat/chat', 'charts/charts'];

const licences = {
  name: 'licences',
  generateBundle() {
    for (const library of [...JOINED_LIBRARIES, 'preact']) {
      const file = readdirSync(`node_modules/${library}`).find((name) => name.startsWith('LICENSE'));
      const source = readFileSync(`node_modules/${library}/${file}`);
      this.emitFile({ type: 'asset', fileName: `licences/${library}.txt`, source });
    }
  },
};

const STARTS = { core: 'src/index.ts', tables: 'src/projector-thread/main.ts', cli: 'src/cli/main.ts' };
const neededBy = {};

function importedFrom(entry, graph) {
  const found = new Set([resolve(entry)]);
  for (const id of found) for (const imported of graph.getModuleInfo(id)?.importedIds ?? []) found.add(imported);
  return found;
}

/** What the same starts need shares a file. Left to itself, the bundler would split it by every later import too. */
function chunkOf(id, graph) {
  if (graph.getModuleInfo(id)?.isEntry) return undefined;
  for (const [name, entry] of Object.entries(STARTS)) neededBy[name] ??= importedFrom(entry, graph);
  const starts = Object.keys(STARTS).filter((name) => neededBy[name].has(id));
  return starts.join('-') || undefined;
}

const { output } = await build({
  input: {
    ...Object.fromEntries([...PUBLIC, ...FOR_TESTS_AND_BENCH].map((name) => [name, `${name}.ts`])),
    // Node loads each into a thread of its own, from beside the chunk that names it.
    'chunks/fresh-imports': 'src/cli/app/fresh-imports.ts',
    'chunks/projector-thread': 'src/projector-thread/main.ts',
    'chunks/replay-thread': 'src/cli/replay/replay-thread.ts',
  },
  platform: 'node',
  external: (id) => /^[\w@]/.test(id) && !id.endsWith('.ts') && !JOINED_LIBRARIES.includes(id),
  transform: { target: 'node20' },
  plugins: [licences],
  output: {
    dir: 'dist',
    chunkFileNames: 'chunks/[name].js',
    comments: false,
    codeSplitting: { groups: [{ debugName: 'starts', name: chunkOf, includeDependenciesRecursively: false }] },
  },
  preserveEntrySignatures: 'allow-extension',
});
chmodSync('dist/src/cli/main.js', 0o755);
cpSync('template', 'dist/template', { recursive: true });
removeStale(
  '.',
  output.map(({ fileName }) => fileName),
);

await build({
  input: `${CONSOLE}/main.tsx`,
  tsconfig: `${CONSOLE}/tsconfig.json`,
  output: { file: 'dist/console/console.js', minify: true },
});
const styles = CONSOLE_STYLES.map((name) => readFileSync(`${CONSOLE}/${name}.css`, 'utf8'));
writeFileSync('dist/console/console.css', styles.join('\n'));
for (const file of ['index.html', 'icon.svg']) cpSync(`${CONSOLE}/${file}`, `dist/console/${file}`);
