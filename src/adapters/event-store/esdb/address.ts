import { EventStoreDBClient } from '@eventstore/db-client';
import { SetupError } from '../../../setup-error.ts';

export type Address = {
  /** Starts the name of each of refold's streams. */
  prefix: string;
  /** How long the server may stay silent. */
  deadlineMs: number;
  /** For the URL's hosts, or for the `HOST:PORT` that a follower has named as its leader. */
  newClient(leader?: string): EventStoreDBClient;
};

const HOST = String.raw`[\w.-]+(?::\d{1,5})?`;
const FORM = new RegExp(
  String.raw`^(esdb(?:\+discover)?)://([^:@/?]+:[^:@/?#]+@)?(${HOST}(?:,${HOST})*)/?(?:\?([^@?]*))?$`,
);
const [COUNT, TEXT] = [/^[1-9]\d{0,8}$/, /./];

// Checked here, because the client prints the whole URL, password and all, when it does not know an option.
const OPTIONS: Record<string, [RegExp, string]> = {
  streamPrefix: [/^[a-z\d][\w.-]{0,63}$/i, 'up to 64 letters, digits and _ . -, starting with a letter or digit'],
  tls: [/^(true|false)$/, 'true or false'],
  tlsVerifyCert: [/^true$/, 'true. To trust a certificate of your own, use tlsCAFile'],
  tlsCAFile: [TEXT, 'a path'],
  userCertFile: [TEXT, 'a path'],
  userKeyFile: [TEXT, 'a path'],
  connectionName: [/^[\w.-]+$/, 'letters, digits and _ . -'],
  nodePreference: [/^leader$/i, 'leader'],
  defaultDeadline: [COUNT, 'a number of milliseconds'],
  keepAliveInterval: [/^[1-9]\d{4,8}$/, 'a number of milliseconds, 10000 or more'],
  keepAliveTimeout: [COUNT, 'a number of milliseconds'],
  discoveryInterval: [COUNT, 'a number of milliseconds'],
  gossipTimeout: [COUNT, 'a number of seconds'],
  maxDiscoverAttempts: [COUNT, 'a number'],
};

let clientsMade = 0;

/** No error shows any part of the URL, because the password cannot be cut out of one that is wrong. */
export function parseAddress(url: string): Address {
  const [, scheme, login = '', hosts, query = ''] = FORM.exec(url) ?? [];
  if (!hosts) {
    throw new SetupError(
      'EVENT_STORE_URL must read esdb://HOST:PORT or esdb://USER:PASSWORD@HOST:PORT, with any of : @ / ? # % in the password percent-encoded.',
    );
  }
  const { streamPrefix = 'refold', ...options } = Object.fromEntries(query.split('&').filter(Boolean).map(parseOption));

  function newClient(leader?: string): EventStoreDBClient {
    // gRPC shares a connection between channels with equal settings, even one that has gone silent.
    const keepAliveTimeout = Number(options.keepAliveTimeout ?? 10_000) + (clientsMade++ % 1000);
    const settings = Object.entries({ ...options, keepAliveTimeout }).map((option) => option.join('='));
    const target = leader ? `esdb://${login}${leader}` : `${scheme}://${login}${hosts}`;
    return EventStoreDBClient.connectionString(`${target}?${settings.join('&')}`);
  }

  try {
    newClient();
  } catch (error) {
    const problem = error instanceof URIError ? 'a % in it must be written as %25' : (error as Error).message;
    throw new SetupError(`EVENT_STORE_URL cannot be used: ${problem.replace(/\.?$/, '.')}`);
  }
  return { prefix: streamPrefix, deadlineMs: Number(options.defaultDeadline ?? 10_000), newClient };
}

function parseOption(text: string): [string, string] {
  const [key = '', ...rest] = text.split('=');
  const known = Object.entries(OPTIONS).find(([name]) => name.toLowerCase() === key.toLowerCase());
  if (!known) throw new SetupError(`EVENT_STORE_URL has an unknown option. Use ${Object.keys(OPTIONS).join(', ')}.`);
  const [name, [form, expected]] = known;
  const value = rest.join('=');
  if (!form.test(value)) throw new SetupError(`In EVENT_STORE_URL, ${name} must be ${expected}.`);
  return [name, value];
}
