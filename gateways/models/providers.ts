import { LRUCache } from 'lru-cache';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { ModelChoice } from '../../commands/ports.ts';
import { KNOWN_PROVIDERS } from './known-providers.ts';
import type { LanguageModel } from './language-model.ts';
import { loadModel } from './load-model.ts';
import {
  isReady,
  type Profile,
  providerName,
  providerOfVariable,
  type ReadyProfile,
  readProfile,
  type Settings,
  variableOf,
} from './profile.ts';
import { type Quota, readQuotas } from './quotas.ts';
import { registerSecrets } from './secrets.ts';

export type ResolvedModel = { provider: string; model: string; load(): Promise<LanguageModel> };

export type Providers = {
  /** An empty choice is the default provider and its default model. */
  resolve(choice: ModelChoice): Result<ResolvedModel>;
  /** Whether any provider can be called. */
  configured: boolean;
  quotas: ReadonlyMap<string, Quota>;
  /** The API keys, for scrubbing logs. */
  secrets: string[];
};

type Profiles = ReadonlyMap<string, Profile>;

const DEFAULT_VARIABLE = 'MODEL_PROVIDER_DEFAULT';
/** Callers choose model names, so the cache needs a bound. */
const MAX_CACHED_MODELS = 64;
/** A shorter key is a placeholder for a server that needs none, and scrubbing it would garble every message. */
const MIN_SECRET_LENGTH = 4;
const SHOWN_NAME = /^\w{1,32}$/;

export function readProviders(env: Record<string, string | undefined>): Result<Providers> {
  const settings = settingsOf(env);
  const profiles = new Map<string, Profile>();
  for (const name of providersIn(settings)) {
    const profile = readProfile(settings, name);
    if (!profile.ok) return profile;
    profiles.set(name, profile.value);
  }
  const defaultName = defaultProviderOf(settings, profiles);
  if (!defaultName.ok) return defaultName;
  const quotas = readQuotas(settings);
  if (!quotas.ok) return quotas;

  const ready = [...profiles.values()].filter(isReady);
  const secrets = [...new Set(ready.map(({ apiKey = '' }) => apiKey))].filter((key) => key.length >= MIN_SECRET_LENGTH);
  const load = cachedLoader(secrets);
  const resolve = (choice: ModelChoice): Result<ResolvedModel> => {
    const found = findProfile(profiles, providerName(choice.provider ?? '') || defaultName.value);
    if (!found.ok) return found;
    const { name, defaultModel } = found.value;
    const model = choice.model?.trim() || defaultModel;
    if (model) return ok({ provider: name, model, load: () => load(found.value, model) });
    const advice = `Set ${variableOf('NAME_DEFAULT', name)}, or name one as "${name}/MODEL".`;
    return refused('MODEL_NOT_CONFIGURED', `Provider ${name} has no default model. ${advice}`);
  };
  return ok({ resolve, configured: ready.length > 0, quotas: quotas.value, secrets });
}

function settingsOf(env: Record<string, string | undefined>): Settings {
  const entries = Object.entries(env).map(([variable, value = '']): [string, string] => [
    providerName(variable).toUpperCase(),
    value.trim(),
  ]);
  return new Map(entries.filter(([, value]) => value !== ''));
}

const namedProvidersIn = (settings: Settings): string[] =>
  [...settings.keys()].flatMap((variable) => providerOfVariable(variable) ?? []);

function providersIn(settings: Settings): Set<string> {
  const chosen = providerName(settings.get(DEFAULT_VARIABLE) ?? '');
  // A provider that needs no key, such as Ollama, is switched on by being chosen.
  const known = [...KNOWN_PROVIDERS].filter(([name, { usual }]) =>
    usual ? settings.has(usual.apiKey) : name === chosen,
  );
  return new Set([...known.map(([name]) => name), ...namedProvidersIn(settings)]);
}

function defaultProviderOf(settings: Settings, profiles: Profiles): Result<string | undefined> {
  const chosen = providerName(settings.get(DEFAULT_VARIABLE) ?? '');
  if (profiles.has(chosen)) return ok(chosen);
  if (chosen) {
    // An unknown value is not repeated, in case a key was pasted into the wrong variable.
    const variable = KNOWN_PROVIDERS.get(chosen)?.usual?.apiKey ?? 'MODEL_BASE_URL_<NAME>';
    return refused('VALIDATION_FAILED', `${DEFAULT_VARIABLE} names a provider that has no settings. Set ${variable}.`);
  }
  // A shell often holds the usual keys for other programs, so `MODEL_*` comes first and several usual keys are no mistake.
  const ready = [...profiles.values()].filter(isReady).map(({ name }) => name);
  const named = ready.filter((name) => namedProvidersIn(settings).includes(name));
  if (named.length <= 1) return ok(named[0] ?? ready[0] ?? [...profiles.keys()][0]);
  return refused('VALIDATION_FAILED', `${DEFAULT_VARIABLE} must be set to one of: ${named.join(', ')}.`);
}

function findProfile(profiles: Profiles, name: string | undefined): Result<ReadyProfile> {
  if (name === undefined) {
    const advice = 'Set OPENAI_API_KEY, ANTHROPIC_API_KEY or MODEL_BASE_URL_<NAME>, or give the agent a model object.';
    return refused('MODEL_NOT_CONFIGURED', `No model provider is set up. ${advice}`);
  }
  const profile = profiles.get(name);
  if (profile && isReady(profile)) return ok(profile);
  if (profile) return refused('MODEL_NOT_CONFIGURED', `Provider ${name} is not fully set up. Set ${profile.missing}.`);
  if (!SHOWN_NAME.test(name))
    return refused('PROVIDER_NOT_FOUND', 'There is no provider of that name. Check the name.');
  const variable = KNOWN_PROVIDERS.get(name)?.usual?.apiKey ?? variableOf('BASE_URL', name);
  return refused('PROVIDER_NOT_FOUND', `There is no provider ${name}. Check the name, or set ${variable}.`);
}

function cachedLoader(secrets: string[]): (profile: ReadyProfile, modelName: string) => Promise<LanguageModel> {
  const models = new LRUCache<string, LanguageModel>({ max: MAX_CACHED_MODELS });
  return async (profile, modelName) => {
    const key = `${profile.name}/${modelName}`;
    const model = models.get(key) ?? (await loadModel(profile, modelName));
    registerSecrets(model, secrets);
    models.set(key, model);
    return model;
  };
}
