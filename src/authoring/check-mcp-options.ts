import { RESULT_TOOL } from '../../commands/mcp/offer.ts';
import type { App } from './agent.ts';
import { mistake } from './check-options.ts';

/** A misspelt name would leave a tool open to clients, so every name must stand for something. */
export function checkMcpOptions({ mcp = {}, services = [] }: App, agents: Iterable<string>): void {
  const served = [...agents];
  const tools = services.flatMap(({ name, tools }) => Object.keys(tools).map((key) => [name, key]));
  const wireNames = [RESULT_TOOL, ...tools.map((parts) => parts.join('_')), ...served];
  const twice = wireNames.find((name, index) => wireNames.indexOf(name) < index);
  if (twice) throw mistake('The app', `two of its tools and agents are ${twice} to an MCP client. Rename one`);

  const known = new Set([...served, ...services.map(({ name }) => name), ...tools.map((parts) => parts.join('.'))]);
  // An MCP server's tools are not known until it has been asked.
  const unasked = services.filter((service) => Object.keys(service.tools).length === 0);
  for (const [option, names] of Object.entries({ hide: mcp.hide ?? [], scopes: Object.keys(mcp.scopes ?? {}) })) {
    const stray = names.find((name) => !known.has(name) && !unasked.some((each) => name.startsWith(`${each.name}.`)));
    if (stray === undefined) continue;
    const choices = 'a listed service, a tool of one as service.tool, an agent or a flow';
    throw mistake('The app', `mcp.${option}: there is no ${stray}. Name ${choices}`);
  }
}
