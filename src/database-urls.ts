import { isIPv6 } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { isJsonObject, parseJson } from '../aggregates/json.ts';
import { SetupError } from './setup-error.ts';

export type DatabaseKind = 'sqlite' | 'postgres' | 'mysql' | 'esdb';

const KIND_OF_SCHEME: Record<string, DatabaseKind> = {
  sqlite: 'sqlite',
  postgres: 'postgres',
  postgresql: 'postgres',
  mysql: 'mysql',
  mariadb: 'mysql',
  esdb: 'esdb',
  'esdb+discover': 'esdb',
};

const FORMS: Record<DatabaseKind, string> = {
  sqlite: 'sqlite:PATH',
  postgres: 'postgres://USER:PASSWORD@HOST/DATABASE',
  mysql: 'mysql://USER:PASSWORD@HOST/DATABASE',
  esdb: 'esdb://HOST:PORT',
};

export function kindOf(url: string): DatabaseKind | undefined {
  const scheme = url.slice(0, Math.max(url.indexOf(':'), 0));
  return Object.hasOwn(KIND_OF_SCHEME, scheme) ? KIND_OF_SCHEME[scheme] : undefined;
}

/** The URL as it may be shown: with no user, password or query, since a query can hold a password too. */
export const shownUrl = (url: string): string =>
  kindOf(url) === 'sqlite' ? url : url.replace(/\/\/.*@/s, '//').replace(/\?.*/s, '');

/** As they are written and as the server gets them. */
export const passwordsIn = (urls: readonly string[]): string[] =>
  urls
    .flatMap((url) => [/^[^/]*\/\/[^:/]*:(.+)@/s.exec(url)?.[1], /[?&]password=([^&]+)/.exec(url)?.[1]])
    .flatMap((password) => (password ? [password, percentDecode(password)] : []));

function isPercentEncoded(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

// The value is never shown: a URL that does not parse cannot have its password cut out.
function checked(setting: string, written: string, kinds: readonly DatabaseKind[]): string {
  const url = written.replace(/^[a-z+]+:/i, (scheme) => scheme.toLowerCase());
  const kind = kindOf(url);
  if (!kind || !kinds.includes(kind)) {
    throw new SetupError(`${setting} must be one of ${kinds.map((allowed) => FORMS[allowed]).join(', ')}.`);
  }
  // An EventStoreDB URL may list several hosts, and its client checks it.
  if (kind === 'sqlite' || kind === 'esdb') return url;
  const parsed = URL.canParse(url) && url.includes('://') ? new URL(url) : undefined;
  if (
    !parsed ||
    parsed.hash ||
    parsed.pathname.includes('@') ||
    parsed.search.includes('@') ||
    !isPercentEncoded(url)
  ) {
    throw new SetupError(`${setting} must read ${FORMS[kind]}, with any of @ / ? # % in the password percent-encoded.`);
  }
  if (kind === 'mysql' && parsed.pathname.length < 2)
    throw new SetupError(`${setting} must name a database: ${FORMS.mysql}.`);
  // The driver skips what it does not know, and would then connect in plain text.
  const asksTlsInVain = ([name, value]: [string, string]): boolean =>
    /ssl|tls/i.test(name) && !(name === 'ssl' && isJsonObject(parseJson(value)));
  if (kind === 'mysql' && [...parsed.searchParams].some(asksTlsInVain)) {
    throw new SetupError(
      `${setting} must ask MySQL for TLS as ?ssl={}, with NODE_EXTRA_CA_CERTS set for a CA of your own.`,
    );
  }
  return url;
}

/** The port is read only if it is needed, because Kubernetes sets MYSQL_PORT to a URL beside any service named mysql. */
function mysqlUrlOf(text: (name: string) => string | undefined, port: () => number | undefined): string | undefined {
  const database = text('MYSQL_DATABASE');
  if (!database) return undefined;
  const user = text('MYSQL_USER') ?? 'root';
  // GoAI reads MYSQL_ROOT_PASSWORD whoever the user is. MySQL's own image gives other users MYSQL_PASSWORD.
  const [root, own] = [text('MYSQL_ROOT_PASSWORD'), text('MYSQL_PASSWORD')];
  const password = (user === 'root' ? (root ?? own) : (own ?? root)) ?? '';
  const [who, secret, name] = [user, password, database].map(encodeURIComponent);
  const host = text('MYSQL_HOST') ?? 'localhost';
  const url = `mysql://${who}:${secret}@${isIPv6(host) ? `[${host}]` : host}:${port() ?? 3306}/${name}`;
  if (/[/?#@]/.test(host) || !URL.canParse(url)) {
    throw new SetupError('MYSQL_HOST must be only a name or an address. The port goes in MYSQL_PORT.');
  }
  return url;
}

function readModelBeside(eventStoreUrl: string): string {
  if (kindOf(eventStoreUrl) === 'esdb') return 'sqlite:.refold/read.db';
  if (kindOf(eventStoreUrl) === 'postgres' || eventStoreUrl === 'sqlite::memory:') return eventStoreUrl;
  // Two stores in one folder must not share their tables.
  return /[:/\\]events\.db$/.test(eventStoreUrl)
    ? eventStoreUrl.replace(/events\.db$/, 'read.db')
    : `${eventStoreUrl}.read`;
}

export function databaseUrlsOf(
  text: (name: string) => string | undefined,
  mysqlPort: () => number | undefined,
): { eventStoreUrl: string; readModelUrl: string } {
  const store = text('EVENT_STORE_URL') ?? 'sqlite:.refold/events.db';
  const eventStoreUrl = checked('EVENT_STORE_URL', store, ['sqlite', 'postgres', 'esdb']);
  const tables = text('READ_MODEL_URL');
  const readModelUrl = tables
    ? checked('READ_MODEL_URL', tables, ['sqlite', 'postgres', 'mysql'])
    : (mysqlUrlOf(text, mysqlPort) ?? readModelBeside(eventStoreUrl));
  return { eventStoreUrl, readModelUrl };
}
