import type { App } from '../../../src/authoring/agent.ts';
import { AppCatalog as Real } from '../../../src/authoring/catalog.ts';

export * from '../../../src/authoring/catalog.ts';

const compiled = new Map<App, Real>();

/** The real one, compiled once for each release and not at each start of a node. With no MCP server it never changes. */
export function AppCatalog(...[app, ...rest]: ConstructorParameters<typeof Real>): Real {
  const catalog = compiled.get(app) ?? new Real(app, ...rest);
  compiled.set(app, catalog);
  return catalog;
}
