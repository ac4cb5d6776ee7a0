import type { LanguageModelV2, LanguageModelV3 } from '@ai-sdk/provider';

/** A model object from any AI SDK provider package. */
export type LanguageModel = LanguageModelV3 | LanguageModelV2;

export function isLanguageModel(value: unknown): value is LanguageModel {
  if (typeof value !== 'object' || value === null) return false;
  const { specificationVersion, doStream } = value as Partial<LanguageModel>;
  return (specificationVersion === 'v3' || specificationVersion === 'v2') && typeof doStream === 'function';
}
