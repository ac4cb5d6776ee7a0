import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import { DRIVERS, type Driver, KNOWN_PROVIDERS } from './known-providers.ts';

/** Variables by upper-case name, trimmed, and without the blank ones. */
export type Settings = ReadonlyMap<string, string>;

/** One provider's settings. Env files often list providers that nobody has filled in: those have only `missing`. */
export type Profile = ReadyProfile | { name: string; missing: string };
export type ReadyProfile = { name: string; driver: Driver; endpoint: string; apiKey?: string; defaultModel?: string };

const FIELDS = ['DRIVER', 'BASE_URL', 'API_KEY', 'NAME_DEFAULT', 'ENDPOINT_PATH'] as const;
const PROFILE_VARIABLE = new RegExp(`^MODEL_(?:${FIELDS.join('|')})_(.+)$`);
const ENDPOINT_PATHS: Record<Driver, string> = { openai_compatible: '/chat/completions', anthropic: '/v1/messages' };

export const isReady = (profile: Profile): profile is ReadyProfile => !('missing' in profile);

/** A shell variable cannot hold a hyphen, so `my-proxy` and `MY_PROXY` are one provider. */
export const providerName = (text: string): string => text.trim().toLowerCase().replaceAll('-', '_');

export const variableOf = (field: (typeof FIELDS)[number], name: string): string =>
  `MODEL_${field}_${name.toUpperCase()}`;

/** The provider that a `MODEL_*` variable is about. */
export const providerOfVariable = (variable: string): string | undefined =>
  PROFILE_VARIABLE.exec(variable)?.[1]?.toLowerCase();

export function readProfile(settings: Settings, name: string): Result<Profile> {
  const known = KNOWN_PROVIDERS.get(name);
  const read = (field: (typeof FIELDS)[number], usual?: string): { variable: string; value?: string } => {
    const own = variableOf(field, name);
    const variable = usual && !settings.has(own) && settings.has(usual) ? usual : own;
    return { variable, value: settings.get(variable) };
  };
  const bad = (variable: string, rule: string): Result<never> => refused('VALIDATION_FAILED', `${variable} ${rule}.`);

  const driverSetting = read('DRIVER');
  const driverName = driverSetting.value?.toLowerCase() ?? known?.driver ?? 'openai_compatible';
  const driver = DRIVERS.find((candidate) => candidate === driverName);
  if (!driver) return bad(driverSetting.variable, `must be ${DRIVERS.join(' or ')}`);

  const key = read('API_KEY', known?.usual?.apiKey);
  if (key.value && /[^ -~]/.test(key.value)) return bad(key.variable, 'must be one line of ASCII characters');

  const base = read('BASE_URL', known?.usual?.baseUrl);
  const baseUrl = base.value ?? known?.baseUrl;
  if (!baseUrl && key.value) return bad(base.variable, `must be set, because ${key.variable} is`);
  if (!baseUrl) return ok({ name, missing: base.variable });
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return bad(base.variable, 'must be an http or https URL');
  if (url.username || url.password) return bad(base.variable, `must hold no user or password: use ${key.variable}`);
  if (!key.value && known?.usual && url.host === new URL(known.baseUrl).host) {
    return ok({ name, missing: `${known.usual.apiKey} or ${key.variable}` });
  }

  const path = read('ENDPOINT_PATH');
  if (path.value && /:\/\/|[?#\s]/.test(path.value))
    return bad(path.variable, 'must be a path, like /chat/completions');
  const knownPath = driver === 'openai_compatible' ? known?.endpointPath : undefined;
  const endpoint = endpointOf(url, path.value ?? knownPath ?? ENDPOINT_PATHS[driver]);
  const defaultModel = read('NAME_DEFAULT', known?.usual?.defaultModel).value ?? known?.defaultModel;
  return ok({ name, driver, endpoint, apiKey: key.value, defaultModel });
}

/** Providers disagree on whether `/v1` ends the base URL or starts the path, so it may be in either or in both. */
function endpointOf(baseUrl: URL, endpointPath: string): string {
  const base = baseUrl.pathname.replace(/\/+$/, '');
  const path = endpointPath.replace(/^\/*/, '/');
  const url = new URL(baseUrl);
  url.pathname = (path.startsWith('/v1/') ? base.replace(/\/v1$/, '') : base) + path;
  return url.href;
}
