import { isAgent } from '../../../aggregates/definition/graph.ts';
import { mermaidOf } from '../../../aggregates/workflow/mermaid.ts';
import { readSettings } from '../../settings.ts';
import { checkedApp } from '../app/checked-app.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { print, printJson } from '../terminal.ts';

export default async function graph(
  path: string,
  named: string | undefined,
  { json }: { json?: boolean },
): Promise<ExitCode> {
  const { served } = await checkedApp(path, readSettings(process.env));
  const flows = [...served].filter(([, { definition }]) => !isAgent(definition)).map(([name]) => name);
  if (flows.length === 0) throw new Mistake('The app has no flow to draw. List one in app({ flows }).');
  const name = named ?? (flows.length === 1 ? flows[0] : undefined);
  const flow = name !== undefined && flows.includes(name) ? served.get(name) : undefined;
  if (!flow) {
    const problem = named === undefined ? 'The app has several flows.' : `There is no flow ${JSON.stringify(named)}.`;
    throw new Mistake(`${problem} Name one of: ${flows.join(', ')}.`);
  }
  const mermaid = mermaidOf(flow.definition.graph);
  if (json) printJson({ flow: name, mermaid });
  else print(mermaid);
  return EXIT.ok;
}
