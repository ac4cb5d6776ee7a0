import { ok, type Refused, type Result } from '../../aggregates/refusal.ts';
import type { PasswordHasher } from '../../commands/users/accounts.ts';

/** OWASP's figures for argon2id, which is the library's default algorithm. */
const COST = { memoryCost: 19_456, timeCost: 2, parallelism: 1 };
/** Costs as much to check as a real hash. */
const DECOY = `$argon2id$v=19$m=${COST.memoryCost},t=${COST.timeCost},p=${COST.parallelism}$${'A'.repeat(22)}$${'A'.repeat(43)}`;

/** Half of Node's thread pool, which files and DNS need too. */
export const MAX_HASHING = 2;
export const MAX_WAITING = 256;

const BUSY: Refused = {
  ok: false,
  refusal: {
    code: 'SERVICE_UNAVAILABLE',
    message: 'The server is checking too many passwords. Try again shortly.',
    retryAfterSeconds: 1,
  },
};

type Argon2 = Pick<typeof import('@node-rs/argon2'), 'hash' | 'verify'>;

/** The library is loaded by the first password, which many processes never see. */
export function createHasher(load: () => Promise<Argon2> = () => import('@node-rs/argon2')): PasswordHasher {
  const waiting: (() => void)[] = [];
  let hashing = 0;

  async function inTurn<Value>(work: (argon2: Argon2) => Promise<Value>): Promise<Result<Value>> {
    if (waiting.length >= MAX_WAITING) return BUSY;
    if (hashing < MAX_HASHING) hashing++;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return ok(await work(await load()));
    } finally {
      const next = waiting.shift();
      if (next) next();
      else hashing--;
    }
  }

  // Keyboards differ in how they compose an accent.
  return {
    hash: (password) => inTurn(({ hash }) => hash(password.normalize(), COST)),
    verify: (hash, password) =>
      inTurn(async ({ verify }) => (await verify(hash ?? DECOY, password.normalize())) && hash !== undefined),
  };
}
