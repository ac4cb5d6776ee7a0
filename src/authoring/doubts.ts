import { toolsIn } from '../../aggregates/definition/graph.ts';
import { accountOf } from '../../gateways/models/quotas.ts';
import type { AppCatalog } from './catalog.ts';
import type { CompiledAgent } from './compile.ts';

// Set-ups that are allowed, and more often a mistake than meant. Each gives warnings.

/** Without an `approval`, an approver only settles unknown outcomes. */
export function unaskedApprovers(served: Iterable<CompiledAgent>): string[] {
  const names = [...served].flatMap(({ definition, tools, code }) =>
    [...toolsIn(definition.graph)].flatMap(({ name, approverScope }) =>
      approverScope !== undefined && tools.has(name) && tools.get(name)?.approval === undefined && !code.approve
        ? name
        : [],
    ),
  );
  return [...new Set(names)].map(
    (name) =>
      `Tool ${name} has an approverScope and no approval, so it runs with nobody asked. Add approval: true, or false.`,
  );
}

export function idleQuotas(catalog: AppCatalog): string[] {
  const { providers, agents } = catalog;
  const models = [...agents.keys()].flatMap((agentCode) => catalog.models.ofAgent(agentCode, {}));
  const used = new Set(models.flatMap(({ model }) => (model.ok ? accountOf(model.value.provider) : [])));
  return [...providers.quotas.keys()]
    .filter((provider) => !used.has(provider) && !providers.resolve({ provider, model: 'any' }).ok)
    .map((provider) => `A limit per minute is set for the provider ${provider}, which is not set up. Check its name.`);
}
