import { StoreUnavailable } from '../../../../commands/ports.ts';

const PREFIX = 'The event store is unavailable: ';

/** Matched against an error's code, then its message. A code of five characters is an SQLSTATE. */
const ADVICE: [RegExp, string][] = [
  [/^(ENOTFOUND|EAI_AGAIN) /, "its server's name is not known. Check the host."],
  [
    /^(ECONNREFUSED|EHOSTUNREACH|ENETUNREACH|ENOENT) /,
    'its server cannot be reached. Check that it is running, and its host and port.',
  ],
  [/^28\w{3} |^ SASL/, 'its server refused the login. Check the user, the password, sslmode and pg_hba.conf.'],
  [/^3D000 /, 'its database does not exist. Create it with CREATE DATABASE.'],
  [/^(42501|3F000) /, 'its user lacks a privilege. Grant CREATE on the schema, and the use of the refold_ tables.'],
  [/^42P07 /, 'another table is named refold_events. Use another database or schema.'],
  [/^(42P01|42883) /, 'its tables or its procedure are gone. Restore them from a backup.'],
  [/^25006 /, 'its server is read-only. Connect to the primary.'],
  [/^53100 /, 'its disk is full. Free some space and try again.'],
  [/^53300 /, 'its server has too many connections. Close some or raise max_connections, and try again.'],
  [/^55P03 /, 'another session has kept it locked for too long. Try again.'],
  [/^57P03 /, 'its server is starting or stopping. Try again.'],
  [
    /^(57014|ETIMEDOUT) |^ .*timeout/,
    'its server did not answer in time. Check the server and the network, and try again.',
  ],
  [/^\w*(CERT|SSL|TLS|SIGNATURE)\w* |^ .*SSL/, 'a TLS connection could not be made. Check sslmode and sslrootcert.'],
];
const DROPPED = /^(ECONNRESET|EPIPE|57P0[125]|08\w{3}) |^ Connection terminated unexpectedly/;

function signature(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return `${code} ${message}`;
}

export const hasDropped = (error: unknown): boolean => DROPPED.test(signature(error));

/** Reports the driver's error in words that name no address and no data. */
export function unavailable(cause: unknown): StoreUnavailable {
  const advice =
    ADVICE.find(([pattern]) => pattern.test(signature(cause)))?.[1] ??
    (hasDropped(cause)
      ? 'its connection broke. Try again.'
      : "its database failed. Check that the host and port are PostgreSQL's, see that server's log, and try again.");
  return new StoreUnavailable(PREFIX + advice, { cause });
}

/** What went wrong and what to do, to follow a colon. */
export const reasonOf = (error: unknown): string => (error as Error).message.replace(PREFIX, '');
