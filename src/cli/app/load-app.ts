import { Console } from 'node:console';
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { createJiti, type ModuleCache } from 'jiti';
import type { App } from '../../authoring/agent.ts';
import { secretHider } from '../../secrets.ts';
import type { Settings } from '../../settings.ts';
import { Mistake } from '../exit.ts';
import { describeToolsByComments } from './doc-comments.ts';
import { logLeakedRejections } from './leaked-rejections.ts';
import { describeLoadFailure } from './load-failure.ts';

const ownFile = (specifier: string): string => fileURLToPath(import.meta.resolve(specifier));

/** Lets a lone file run in a folder where nothing is installed. */
function ownCopiesFor(file: string): Record<string, string> {
  const copies = {
    refold: ownFile('refold'),
    'refold/testing': ownFile('refold/testing'),
    zod: dirname(ownFile('zod/package.json')),
  };
  const { esmResolve } = createJiti(pathToFileURL(file).href, { fsCache: false });
  return Object.fromEntries(Object.entries(copies).filter(([name]) => !esmResolve(name, { try: true })));
}

/** Evaluates the app's source afresh. `modules` is filled with the files that were compiled, even if it fails. */
export async function loadApp(path: string, { secrets }: Settings, modules: ModuleCache = {}): Promise<App> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new Mistake(`There is no file ${path}. Name the file that has "export default app({ agents })".`);
  }
  if (/\.(ya?ml|json)$/i.test(path)) {
    throw new Mistake(
      `${path} is no app. Name the file that has "export default app({ flows: [flow({ name, graph })] })".`,
    );
  }
  const filename = realpathSync(path);
  // jiti's file cache is in the shared temporary folder, where another user could plant code.
  const jiti = createJiti(filename, {
    alias: ownCopiesFor(filename),
    moduleCache: false,
    fsCache: false,
    transformOptions: { babel: { plugins: [describeToolsByComments] } },
  });
  let exported: object;
  try {
    const options = { filename, cache: modules, async: true, forceTranspile: true };
    exported = (await jiti.evalModule(readFileSync(filename, 'utf8'), options)) as object;
  } catch (error) {
    throw new Mistake(secretHider(secrets)(describeLoadFailure(error, filename)));
  }
  const app = Object.hasOwn(exported, 'default') && (exported as { default?: App }).default;
  if (!app) throw new Mistake(`${path} has no default export. End it with "export default app({ agents: [...] })".`);
  return app;
}

/** For a command whose standard output is its result, and not what the app logs. */
export function loadAppQuietly(path: string, settings: Settings): Promise<App> {
  logLeakedRejections(settings);
  Object.assign(console, new Console(process.stderr));
  return loadApp(path, settings);
}
