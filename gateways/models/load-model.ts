import type { LanguageModel } from './language-model.ts';
import type { ReadyProfile } from './profile.ts';

type RequestBody = Record<string, unknown>;

/** The packages are imported on first use, so that a start does not pay for a provider that it never calls. */
export async function loadModel(profile: ReadyProfile, modelName: string): Promise<LanguageModel> {
  const { name, driver, endpoint } = profile;
  const connection = {
    // Neither may be undefined, or the package would take it from `process.env`.
    baseURL: endpoint,
    apiKey: profile.apiKey ?? '',
    // The packages append a fixed path to the base URL, but the path is a setting.
    fetch: (_url: unknown, init?: RequestInit): Promise<Response> => fetch(endpoint, init),
  };
  if (driver === 'anthropic') {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return createAnthropic(connection)(modelName);
  }
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  const transformRequestBody = name === 'openai' ? undefined : withoutJsonModeBesideTools;
  return createOpenAICompatible({ ...connection, name, includeUsage: true, transformRequestBody })(modelName);
}

/** Servers such as Ollama enforce JSON mode on every token, which leaves the model no way to call a tool. */
const withoutJsonModeBesideTools = (body: RequestBody): RequestBody =>
  body.tools ? { ...body, response_format: undefined } : body;
