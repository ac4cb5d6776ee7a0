import { bodyFor, yieldingReasoningToTools } from './chat-completions.ts';
import type { LanguageModel } from './language-model.ts';
import type { ReadyProfile } from './profile.ts';

/** The packages are imported on first use, so that a start does not pay for a provider that it never calls. */
export async function loadModel(profile: ReadyProfile, modelName: string): Promise<LanguageModel> {
  const { name, driver, endpoint } = profile;
  const post = (init?: RequestInit): Promise<Response> => fetch(endpoint, init);
  const send = driver === 'anthropic' ? post : yieldingReasoningToTools(post);
  const connection = {
    // Neither may be undefined, or the package would take it from `process.env`.
    baseURL: endpoint,
    apiKey: profile.apiKey ?? '',
    // The packages append a fixed path to the base URL, but the path is a setting.
    fetch: (_url: unknown, init?: RequestInit): Promise<Response> => send(init),
  };
  if (driver === 'anthropic') {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return createAnthropic(connection)(modelName);
  }
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  const transformRequestBody = (body: Record<string, unknown>): Record<string, unknown> => bodyFor(name, body);
  return createOpenAICompatible({ ...connection, name, includeUsage: true, transformRequestBody })(modelName);
}
