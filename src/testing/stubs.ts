import { toolsIn } from '../../aggregates/definition/graph.ts';
import type { SomeAgent } from '../authoring/agent.ts';
import type { AppCatalog } from '../authoring/catalog.ts';
import type { Service, SomeTool } from '../authoring/tool.ts';
import { SetupError } from '../setup-error.ts';

type StubOf<Of extends SomeTool> = (
  ...call: Parameters<Of['run']>
) => ReturnType<Of['run']> | Awaited<ReturnType<Of['run']>>;

type ToolsOf<Of> =
  Of extends Service<infer Name, infer Tools>
    ? { [Key in keyof Tools & string]: { name: `${Name}.${Key}`; tool: Tools[Key] } }[keyof Tools & string]
    : never;

type ServicesOf<Agent> = Agent extends { services?: readonly (infer Each)[] } ? Each : never;

/** It has no signature, which would be joined to that of each known tool, and blur it. */
type SomeStub = CallableFunction;

type NamedTool = { name: string; tool: SomeTool };

type StubNamed<Tools extends NamedTool, Name> = Tools extends unknown
  ? Name extends Tools['name']
    ? StubOf<Tools['tool']>
    : never
  : never;

/** Renaming the keys with `as` would leave a stub's parameters untyped. */
type StubsFor<Tools extends NamedTool> = { [Name in Tools['name']]?: StubNamed<Tools, Name> };

/** By dotted name. The types know the tools of the app's agents, and not those that only a flow has. */
export type Stubs<Agents extends readonly SomeAgent[]> = StubsFor<ToolsOf<ServicesOf<Agents[number]>>> &
  Record<`${string}.${string}`, SomeStub>;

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
