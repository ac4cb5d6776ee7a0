import { isIPv6 } from 'node:net';
import { z } from 'zod';
import { type Read, wholeNumber } from './values.ts';

export type RedisSettings = { url: string; prefix: string };

function isRedisUrl(text: string): boolean {
  try {
    const { protocol, hostname, pathname, search, hash } = new URL(text);
    decodeURIComponent(text);
    return /^rediss?:$/.test(protocol) && hostname !== '' && /^(\/\d*)?$/.test(pathname) && search + hash === '';
  } catch {
    return false;
  }
}

const redisUrl = z
  .string()
  .refine(
    isRedisUrl,
    'must read redis://:PASSWORD@HOST:PORT/NUMBER, or rediss:// for TLS, with any of @ / ? # % in the password percent-encoded',
  )
  // The driver takes REDISS:// for plain text.
  .transform((text) => new URL(text).href);

const host = z
  .string()
  .refine(
    (text) => isIPv6(text) || /^[\w.-]+$/.test(text),
    'must be only a name or an address. The port goes in REDIS_PORT',
  )
  .transform((text) => (isIPv6(text) ? `[${text}]` : text));

/** Kubernetes sets REDIS_PORT to a URL beside any service named redis, which asks for nothing. */
const port = z
  .string()
  .transform((text) => (text.startsWith('tcp://') ? undefined : text))
  .pipe(wholeNumber(1, 65_535).optional());

function urlFromParts(read: Read): string | undefined {
  const parts = [read('REDIS_HOST', host), read('REDIS_PORT', port), read('REDIS_PASSWORD', z.string())] as const;
  if (parts.every((part) => part === undefined)) return undefined;
  const [name = 'localhost', number = 6379, password] = parts;
  return `redis://${password ? `:${encodeURIComponent(password)}@` : ''}${name}:${number}`;
}

export function readRedis(read: Read): RedisSettings | undefined {
  const url = read('REDIS_URL', redisUrl) ?? urlFromParts(read);
  const prefix = read(
    'REDIS_PREFIX',
    z.string().regex(/^[\w.:-]{1,64}$/, 'must be up to 64 letters, digits or . : _ -'),
  );
  return url === undefined ? undefined : { url, prefix: prefix ?? 'refold' };
}
