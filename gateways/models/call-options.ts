import type { LanguageModelV3CallOptions, LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import type { ModelRequest, OfferedTool } from '../../aggregates/model-request.ts';
import type { Withheld } from './attachment.ts';
import { promptOf } from './prompt.ts';
import { withPlainTop } from './tool-schema.ts';
import { wellFormedObject } from './well-formed.ts';

/** The tool through which the Anthropic package gets JSON from a model that has no native format. */
const ANTHROPIC_ANSWER_TOOL = 'json';

export function callOptionsOf(request: ModelRequest, withheld: Withheld): LanguageModelV3CallOptions {
  return {
    prompt: promptOf(request, withheld),
    ...(request.tools.length > 0 && { tools: request.tools.map(toolOf) }),
    ...outputOptionsOf(request),
  };
}

function toolOf({ name, description, inputSchema }: OfferedTool): LanguageModelV3FunctionTool {
  const [words, schema] = withPlainTop(description, inputSchema);
  return { type: 'function', name, description: words.toWellFormed(), inputSchema: wellFormedObject(schema) };
}

// Providers enforce only an object. Any other shape is left to the system prompt, which describes the schema.
function outputOptionsOf({ outputSchema, tools }: ModelRequest): Partial<LanguageModelV3CallOptions> {
  if (outputSchema?.type !== 'object' || tools.some(({ name }) => name === ANTHROPIC_ANSWER_TOOL)) return {};
  // OpenAI's strict mode refuses a schema that has an optional field.
  const lenient = { strictJsonSchema: false };
  return {
    responseFormat: { type: 'json', schema: wellFormedObject(outputSchema) },
    providerOptions: { openai: lenient, openaiCompatible: lenient },
  };
}
