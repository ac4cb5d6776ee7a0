import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import { providerName, type Settings } from './profile.ts';

/** The most that a provider is sent in any minute. */
export type Quota = { requests?: number; tokens?: number };

const QUOTA_VARIABLE = /^MODEL_(REQUESTS|TOKENS)_PER_MINUTE_(.+)$/;

/** A model object calls its provider `openai.chat` or `google.generative-ai`, and all of those are one account. */
export const accountOf = (provider: string): string => providerName(provider.split('.')[0] ?? '');

/** By account. They are apart from the profiles, because the provider of a model object has none. */
export function readQuotas(settings: Settings): Result<ReadonlyMap<string, Quota>> {
  const quotas = new Map<string, Quota>();
  for (const [variable, value] of settings) {
    const [, what, provider] = QUOTA_VARIABLE.exec(variable) ?? [];
    if (!what && /^MODEL_.*PER_MIN/.test(variable)) {
      const known = 'MODEL_REQUESTS_PER_MINUTE_PROVIDER or MODEL_TOKENS_PER_MINUTE_PROVIDER';
      return refused('VALIDATION_FAILED', `${variable} is no setting. Write ${known}.`);
    }
    if (!what || !provider) continue;
    if (!/^[1-9]\d{0,14}$/.test(value))
      return refused('VALIDATION_FAILED', `${variable} must be a whole number from 1 up.`);
    const account = accountOf(provider);
    quotas.set(account, { ...quotas.get(account), [what.toLowerCase()]: Number(value) });
  }
  return ok(quotas);
}
