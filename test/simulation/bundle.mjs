import { fork } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const STAND_IN_FOLDER = inRepository('test/simulation/stand-ins');

/** All of refold's own files that the simulation replaces. */
const STAND_INS = new Map(
  Object.entries({
    'src/adapters/event-store/index.ts': 'event-store.ts',
    'src/adapters/coordination/index.ts': 'coordination.ts',
    'src/adapters/read-model/index.ts': 'read-model.ts',
    'src/authoring/catalog.ts': 'catalog.ts',
    'src/adapters/logger.ts': 'logger.ts',
    'src/adapters/system.ts': 'system.ts',
    'gateways/a2a-client/loopback.ts': 'loopback.ts',
  }).map(([real, standIn]) => [inRepository(real), join(STAND_IN_FOLDER, standIn)]),
);

const standIns = {
  name: 'stand-ins',
  resolveId(source, importer) {
    if (!importer || importer.startsWith(STAND_IN_FOLDER)) return source === 'lru-cache' ? false : null;
    if (source === 'lru-cache') return join(STAND_IN_FOLDER, 'lru-cache.ts');
    return STAND_INS.get(join(importer, '..', source)) ?? null;
  },
};

/** What refold loads on demand and no seed asks for. Leaving it out halves a player's start. */
const NEVER_USED = /kafka|redis|postgres|tracing|instruments|\/(session|transports)\.ts$/;

/** Loading a file takes real time, in which the simulated clock would run on. */
const importsAtOnce = {
  name: 'imports-at-once',
  resolveDynamicImport: (source) => (NEVER_USED.test(source) ? { id: source, external: true } : null),
  renderChunk: (code) => code.replace(/\bimport\(("[^"]+")\)/g, '(async () => requireAtOnce($1))()'),
  banner: `import { createRequire as requirer } from 'node:module'; const requireAtOnce = requirer(import.meta.url);`,
};

/** Almost all that a seed allocates is garbage by its end. */
const V8_FLAGS = ['--min-semi-space-size=64', '--max-semi-space-size=64', '--single-threaded-gc'];

/** Joins refold and the simulation into one file. Gives a way to start players of it, and to end them all. */
export async function bundle(plugins = []) {
  // Under node_modules, where it finds the libraries.
  const cache = inRepository('node_modules/.cache');
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, 'simulation-'));
  const file = join(folder, 'player.mjs');
  await build({
    input: inRepository('test/simulation/player.ts'),
    platform: 'node',
    external: (id) => /^[\w@]/.test(id) && !id.endsWith('.ts') && id !== 'kysely' && id !== 'lru-cache',
    transform: { target: 'node20' },
    plugins: [standIns, importsAtOnce, ...plugins],
    output: { file, codeSplitting: false },
  });
  const children = [];
  return {
    /** Gives a function that plays one seed at a time. */
    startPlayer() {
      const child = fork(file, { execArgv: V8_FLAGS });
      children.push(child);
      return (order) =>
        new Promise((resolve, reject) => {
          const fail = () => reject(new Error(`The simulation's process ended during seed ${order.seed}.`));
          child.once('exit', fail).once('message', (outcome) => {
            child.off('exit', fail);
            resolve(outcome);
          });
          child.send(order);
        });
    },
    close() {
      for (const child of children) child.kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
