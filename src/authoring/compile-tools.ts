import type { ToolDefinition } from '../../aggregates/definition/definition.ts';
import { guardsOf } from '../../aggregates/definition/marks.ts';
import { WIRE_NAME } from '../../aggregates/identifiers.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { checkOptions, mistake, ServiceOptions, subjectOf, ToolOptions } from './check-options.ts';
import { describeSchema, type Schema } from './schema.ts';
import type { Service, Tool } from './tool.ts';

export type CompiledTool = { service: string; definition: ToolDefinition; code: Tool };

export function shownToModels(schema: Schema, subject: string, option: string): JsonObject {
  const described = describeSchema(schema);
  if ('problem' in described) throw mistake(subject, `${option}: ${described.problem}`);
  return described.value;
}

export function definitionOfTool(
  service: string,
  key: string,
  code: Tool,
  inputSchema: JsonObject,
  limits: Limits,
): ToolDefinition {
  const examples = code.examples?.map((example) => `Example: ${JSON.stringify(example)}`) ?? [];
  return {
    name: `${service}.${key}`,
    wireName: `${service}_${key}`,
    description: [code.description ?? '', ...examples].join('\n').trim(),
    inputSchema,
    ...guardsOf(code, limits),
  };
}

function compileTool(serviceName: string, key: string, code: Tool, limits: Limits): CompiledTool {
  const name = `${serviceName}.${key}`;
  const wireName = `${serviceName}_${key}`;
  const subject = `Tool ${name}`;
  checkOptions(ToolOptions, code, subject);
  if (!WIRE_NAME.test(wireName))
    throw mistake(subject, `models need ${wireName} to be at most 64 letters, digits, "_" or "-"`);
  const inputSchema = shownToModels(code.input, subject, 'input');
  if (inputSchema.type !== 'object') throw mistake(subject, 'input: must be a z.object()');
  return { service: serviceName, definition: definitionOfTool(serviceName, key, code, inputSchema, limits), code };
}

export function compileServices(services: readonly Service[], owner: string, limits: Limits): CompiledTool[] {
  const byWireName = new Map<string, CompiledTool>();
  for (const [index, service] of services.entries()) {
    checkOptions(ServiceOptions, service, subjectOf('Service', service, `${owner}: services.${index}`));
    if (services.findIndex(({ name }) => name === service.name) < index) {
      throw mistake(owner, `two services are named ${service.name}`);
    }
    for (const [key, code] of Object.entries(service.tools)) {
      const compiled = compileTool(service.name, key, code as Tool, limits);
      const { name, wireName } = compiled.definition;
      const other = byWireName.get(wireName)?.definition.name;
      if (other)
        throw mistake(owner, `the tools ${other} and ${name} are both ${wireName} to a model. Rename or remove one`);
      byWireName.set(wireName, compiled);
    }
  }
  return [...byWireName.values()];
}
