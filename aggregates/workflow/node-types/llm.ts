import { z } from 'zod';
import { MAX_FALLBACK_MODELS, type ToolDefinition } from '../../definition/definition.ts';
import { referencesOfTemplate } from '../../expression/template.ts';
import { withDistinctNames } from '../../mcp-server/tools.ts';
import { DurationMs, JsonSchema, List, Name, Retry, Text, Whole } from '../fields.ts';
import { serviceNamed } from './calls.ts';
import { type NodeContext, nodeType } from './node-type.ts';

const MAX_STEPS = 10_000;

const ModelNames = z.union(
  [Name(255), z.array(Name(255)).min(1).max(MAX_FALLBACK_MODELS)],
  `It must be "provider/name", or a list of 1 to ${MAX_FALLBACK_MODELS} such names to fall back through.`,
);

function toolsOf(services: string[], context: NodeContext): ToolDefinition[] {
  const byWireName = new Map<string, ToolDefinition>();
  const tools = [...new Set(services)].flatMap((name) => serviceNamed(name, 'services', context) ?? []);
  for (const tool of withDistinctNames(tools)) {
    const other = byWireName.get(tool.wireName);
    if (other) context.report('services', `${other.name} and ${tool.name} are both ${tool.wireName} to a model.`);
    byWireName.set(tool.wireName, tool);
  }
  return [...byWireName.values()];
}

function readsVariables(text: string): boolean {
  const found = referencesOfTemplate(text);
  return found.problem === undefined && found.value.length > 0;
}

export const llm = nodeType(
  {
    fields: {
      prompt: Text.regex(/\S/, 'It must not be empty.'),
      instructions: Text,
      services: List(Name(255)),
      model: ModelNames,
      output_schema: JsonSchema,
      max_steps: Whole(1, MAX_STEPS),
      code_name: Text,
      timeout_ms: DurationMs(1),
      retry: Retry,
    },
  },
  ({ prompt, instructions = '', services = [], model, retry, ...rest }, context) => {
    const { limits } = context.environment;
    context.checkTemplate('prompt', prompt);
    if (readsVariables(instructions)) {
      context.report('instructions', 'Instructions are fixed text, not a template. Move the variables to "prompt".');
    }
    const config = {
      prompt,
      instructions,
      model: model ?? null,
      tools: toolsOf(services, context),
      outputSchema: rest.output_schema,
      maxSteps: rest.max_steps ?? limits.modelTurns,
      loopLimit: limits.equalToolCalls,
      modelAttempts: retry?.attempts ?? limits.modelAttempts,
      modelRetryDelayMs: retry?.delay_ms,
      modelOutageMs: retry?.attempts === undefined ? limits.modelOutageMs : undefined,
      codeName: rest.code_name,
      toolResultSeenBytes: limits.toolResultSeenBytes,
      memory: { tokens: limits.memoryTokens },
    };
    return { type: 'llm', config, timeoutMs: rest.timeout_ms };
  },
);
