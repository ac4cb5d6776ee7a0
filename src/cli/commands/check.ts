import { isAgent } from '../../../aggregates/definition/graph.ts';
import type { App } from '../../authoring/agent.ts';
import { AppCatalog } from '../../authoring/catalog.ts';
import { strangersOf } from '../../authoring/delegates.ts';
import { unaskedApprovers } from '../../authoring/doubts.ts';
import { triggersOf } from '../../authoring/trigger.ts';
import { readSettings, type Settings } from '../../settings.ts';
import { SetupError } from '../../setup-error.ts';
import { checkedApp } from '../app/checked-app.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { print, printJson, warn } from '../terminal.ts';
import { startedBy } from '../wording.ts';

/** Models depend on the machine's keys, which a CI job seldom has, so these do not fail the check. */
function modelWarnings(app: App, { providers, limits }: Settings): readonly string[] {
  try {
    new AppCatalog(app, providers, limits);
    return [];
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return error.problems;
  }
}

async function inspect(path: string) {
  const settings = readSettings(process.env);
  const { app, served } = await checkedApp(path, settings);
  const triggers = triggersOf(served.values());
  const found = [...served].map(([name, { definition }]) => ({
    name,
    kind: isAgent(definition) ? 'agent' : 'flow',
    on: startedBy(triggers, name) ?? null,
  }));
  const doubts = [
    ...strangersOf(app, served.values()).map(({ warning }) => warning),
    ...unaskedApprovers(served.values()),
  ];
  return { found, doubts, warnings: modelWarnings(app, settings) };
}

export default async function check(path: string, { json }: { json?: boolean }): Promise<ExitCode> {
  const { found, doubts, warnings } = await inspect(path).catch((error) => {
    const problems = error instanceof SetupError ? error.problems : error instanceof Mistake && [error.message];
    if (json && problems) printJson({ ok: false, problems, warnings: [], served: [] });
    throw error;
  });
  for (const warning of warnings) warn(`It would not start with these settings. ${warning}`);
  for (const warning of doubts) warn(warning);
  if (json) printJson({ ok: true, problems: [], warnings: [...warnings, ...doubts], served: found });
  else {
    for (const { name, kind, on } of found) print(`${kind} ${name}${on ? `, ${on}` : ''}`);
    print('No mistakes found.');
  }
  return EXIT.ok;
}
