import { z } from 'zod';
import type { Limits } from '../aggregates/limits.ts';
import type { RateLimitSettings } from '../gateways/governance/rate-limits.ts';
import { type Providers, readProviders } from '../gateways/models/providers.ts';
import type { OutboundSettings } from '../gateways/outbound/outbound.ts';
import { databaseUrlsOf, passwordsIn } from './database-urls.ts';
import type { Role } from './roles.ts';
import { allowances, baseUrl, hostNames, keysUrl, origins } from './settings/addresses.ts';
import { readGovernance } from './settings/governance.ts';
import { type KafkaSettings, readKafka } from './settings/kafka.ts';
import { readLimits } from './settings/limits.ts';
import { type RedisSettings, readRedis } from './settings/redis.ts';
import { readTracing, secretsOfTracing, type TracingSettings } from './settings/tracing.ts';
import {
  days,
  type Environment,
  list,
  milliseconds,
  oneOf,
  readerOf,
  wholeNumber,
  yesOrNo,
} from './settings/values.ts';
import { SetupError } from './setup-error.ts';

export type { Environment };

export type Settings = {
  eventStoreUrl: string;
  readModelUrl: string;
  /** It is no variable: only `refold serve --role` changes it. */
  role: Role;
  redis?: RedisSettings;
  rateLimits: RateLimitSettings;
  host: string;
  port: number;
  shutdownMs: number;
  keepAliveMs: number;
  corsOrigins: string[];
  mcpAllowedHosts: string[];
  jwt: { secret?: string; jwksUrl?: string; issuer?: string; audience?: string[] };
  /** Absent unless it is set: `dev` then lets anyone register, and `serve` nobody. */
  registration?: 'open' | 'closed';
  rbac: { enabled: boolean; bootstrapAdmin?: string };
  login: { attempts: number; windowMs: number };
  /** How many proxies stand before the server, whose word on a client's address is believed. */
  trustedProxies: number;
  /** Ended threads and runs are erased once they are this old. Absent means never. */
  retentionMs?: number;
  outbound: Omit<OutboundSettings, 'maxBytes'>;
  /** `credentials` are by `credential_ref`. `roots` are the secrets that keys derive from, best first. */
  machines: { credentials: ReadonlyMap<string, string>; roots: string[]; maxSkewMs: number };
  /** The most that one request to another agent may take, whatever its node allows. */
  agentTimeoutMs?: number;
  /** Where the agents that are delegated to reach this server, with no slash at its end. */
  callbackBaseUrl?: string;
  /** Between checks of the endpoints in use. 0 means never. */
  healthCheckMs: number;
  leaseMs: number;
  kafka?: KafkaSettings;
  logLevel: string;
  tracing?: TracingSettings;
  limits: Limits;
  providers: Providers;
  /** What must reach no response, log line or event. */
  secrets: string[];
};

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

const secretsByName = z.string().transform((json, { issues }) => {
  try {
    return new Map(Object.entries(z.record(z.string(), z.string().min(1)).parse(JSON.parse(json))));
  } catch {
    issues.push({ code: 'custom', input: '', message: 'must be a JSON object such as {"billing":"the secret"}' });
    return z.NEVER;
  }
});

/** Checks every setting once, and throws a SetupError that names the first bad one. A blank value counts as unset. */
export function readSettings(env: Environment): Settings {
  const read = readerOf(env);
  const text = (name: string): string | undefined => read(name, z.string());

  const providers = readProviders(env);
  if (!providers.ok) throw new SetupError(providers.refusal.message);
  const urls = databaseUrlsOf(text, () => read('MYSQL_PORT', wholeNumber(1, 65_535)));
  const redis = readRedis(read);
  const tracing = readTracing(read);
  const secret = text('JWT_SECRET');
  const roots = [text('REFOLD_SECRET'), secret].filter((root) => root !== undefined);
  const credentials = read('A2A_AUTH_CREDENTIALS_JSON', secretsByName) ?? new Map<string, string>();
  // Whoever starts a task may approve its calls, so no caller may be nameless.
  if (read('A2A_AUTH_REQUIRED', yesOrNo) === false) {
    throw new SetupError('A2A_AUTH_REQUIRED must stay on. Give callers a token, or use "refold dev".');
  }
  const { rateLimits, breaker } = readGovernance(read);
  const kafka = readKafka(read);
  return {
    ...urls,
    kafka,
    role: 'all',
    redis,
    rateLimits,
    host: text('SERVER_HOST') ?? '0.0.0.0',
    port: read('SERVER_PORT', wholeNumber(0, 65_535)) ?? 8080,
    shutdownMs: read('SERVER_SHUTDOWN_TIMEOUT_SECONDS', milliseconds(0)) ?? 15_000,
    keepAliveMs: read('SERVER_KEEP_ALIVE_SECONDS', milliseconds(0.01)) ?? 15_000,
    corsOrigins: read('CORS_ORIGINS', origins) ?? [],
    mcpAllowedHosts: read('MCP_ALLOWED_HOSTS', hostNames) ?? [],
    jwt: {
      secret,
      jwksUrl: read('JWT_JWKS_URL', keysUrl),
      issuer: text('JWT_ISSUER'),
      audience: read('JWT_AUDIENCE', list),
    },
    registration: read('AUTH_REGISTRATION', oneOf(['open', 'closed'])),
    rbac: { enabled: read('RBAC_ENABLE', yesOrNo) ?? true, bootstrapAdmin: text('RBAC_BOOTSTRAP_ADMIN_USERNAME') },
    login: {
      attempts: read('AUTH_LOGIN_ATTEMPTS', wholeNumber(1)) ?? 10,
      windowMs: read('AUTH_LOGIN_WINDOW_SECONDS', milliseconds(1)) ?? 300_000,
    },
    trustedProxies: read('SERVER_TRUSTED_PROXIES', wholeNumber(0, 16)) ?? 0,
    retentionMs: read('RETENTION_DAYS', days),
    outbound: {
      allow: read('OUTBOUND_ALLOW', allowances) ?? [],
      timeoutMs: read('DOWNSTREAM_REQUEST_TIMEOUT_SECONDS', milliseconds(0.01)) ?? 30_000,
      breaker,
    },
    machines: { credentials, roots, maxSkewMs: read('A2A_AUTH_MAX_CLOCK_SKEW_SECONDS', milliseconds(1)) ?? 300_000 },
    agentTimeoutMs: read('A2A_CLIENT_REQUEST_TIMEOUT_SECONDS', milliseconds(0.01)),
    callbackBaseUrl: read('A2A_CALLBACK_BASE_URL', baseUrl),
    healthCheckMs: read('A2A_HEALTH_CHECK_INTERVAL_SECONDS', milliseconds(0)) ?? 60_000,
    leaseMs: read('WORKER_LEASE_SECONDS', milliseconds(0.1)) ?? 10_000,
    logLevel: read('LOG_LEVEL', oneOf(LOG_LEVELS)) ?? 'info',
    tracing,
    limits: readLimits(read),
    providers: providers.value,
    secrets: [
      ...providers.value.secrets,
      ...passwordsIn([...Object.values(urls), redis?.url ?? '']),
      ...secretsOfTracing(tracing),
      ...roots,
      ...credentials.values(),
      ...(kafka?.sasl ? [kafka.sasl.password] : []),
    ],
  };
}
