import { toolsIn } from '../../aggregates/definition/graph.ts';
import type { SomeAgent } from '../authoring/agent.ts';
import type { AppCatalog } from '../authoring/catalog.ts';
import type { Service, SomeTool, ToolContext } from '../authoring/tool.ts';
import { SetupError } from '../setup-error.ts';

type StubOf<Of extends SomeTool> = (
  ...call: Parameters<Of['run']>
) => ReturnType<Of['run']> | Awaited<ReturnType<Of['run']>>;

type ToolsOf<Of> =
  Of extends Service<infer Name, infer Tools>
    ? { [Key in keyof Tools & string]: { name: `${Name}.${Key}`; tool: Tools[Key] } }[keyof Tools & string]
    : never;

type ServicesOf<Agent> = Agent extends { services?: readonly (infer Each)[] } ? Each : never;

/** As a method, it accepts a function that names a narrower input. */
type SomeStub = { run(input: Record<string, unknown>, context: ToolContext): unknown }['run'];

/** By dotted name. The types know the tools of the app's agents, and not those that only a flow has. */
export type Stubs<Agents extends readonly SomeAgent[]> = {
  [Each in ToolsOf<ServicesOf<Agents[number]>> as Each['name']]?: StubOf<Each['tool']>;
} & Record<`${string}.${string}`, SomeStub>;

/** With a misspelt stub, the real tool would run. */
export function checkStubs(catalog: AppCatalog, names: Iterable<string>): void {
  const known = new Set(
    [...catalog.runnable.values()].flatMap(({ tools, definition }) => [
      ...tools.keys(),
      ...[...toolsIn(definition.graph)].flatMap(({ name, mcp }) => (mcp ? name : [])),
    ]),
  );
  const unknown = [...names].filter((name) => !known.has(name));
  if (unknown.length === 0) return;
  const has = known.size === 0 ? 'It has no tools.' : `Its tools are ${[...known].sort().join(', ')}.`;
  throw new SetupError(`Cannot stub ${unknown.join(', ')}: the app has no such tool. ${has}`);
}
