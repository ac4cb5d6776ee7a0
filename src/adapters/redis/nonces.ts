import { type Clock, StoreUnavailable } from '../../../commands/ports.ts';
import type { Nonces } from '../../../gateways/identity/signatures.ts';
import type { SharedRedis } from './connection.ts';

const MEMORY = 'nonce-memory';
/** Spent once and never forgotten, which tells a Redis that has lost its nonces from one that never had any. */
const EVER_USED = 'nonces are in Redis';

/** A restart or a failover changes the id, and may bring back an older copy of the keys. */
const SERVER_ID = `string.match(tostring(redis.pcall('INFO', 'server')), 'run_id:(%w+)') or ''`;

/** Gives since when this Redis has remembered, and whether any nonce may have been spent in Redis before that. */
const RECALL = `
  local server = ${SERVER_ID}
  local memory = redis.call('HMGET', KEYS[1], 'server', 'since', 'forgot')
  if memory[1] ~= server then return nil end
  local isFirst = KEYS[2] and redis.call('SET', KEYS[2], '', 'NX', 'PX', ARGV[1])
  return { tonumber(memory[2]), tonumber(memory[3]), isFirst and 1 or 0 }`;

const BEGIN = `
  local server = ${SERVER_ID}
  if ARGV[2] == '0' or redis.call('HGET', KEYS[1], 'server') ~= server then
    redis.call('HSET', KEYS[1], 'server', server, 'since', ARGV[1], 'forgot', ARGV[2])
  end`;

type Recalled = [sinceMs: number, forgot: 0 | 1, isFirst: 0 | 1] | null;

/**
 * Nonces in a Redis that may forget them. A request that was signed before it last did cannot be checked. One that is
 * dated ahead would outlive that rule, so its nonce also goes to the database.
 */
export function redisNonces(redis: SharedRedis, database: Nonces, clock: Clock, maxSkewMs: number): Nonces {
  const recall = redis.script<Recalled>('recallNonce', RECALL);
  const begin = redis.script('beginNonces', BEGIN);
  const nowMs = (): number => Date.parse(clock.now());
  let beginning: Promise<unknown> | undefined;

  async function recalled(keys: string[], keepMs: number): Promise<Recalled> {
    const answer = await recall([MEMORY, ...keys], keepMs);
    if (answer) return answer;
    beginning ??= database
      .spendNonce(EVER_USED, Number.MAX_SAFE_INTEGER)
      .then((isFirstUse) => begin([MEMORY], nowMs(), isFirstUse ? 0 : 1))
      .finally(() => {
        beginning = undefined;
      });
    await beginning;
    return recall([MEMORY, ...keys], keepMs);
  }

  // So that the first signed request after a restart is not the one to find out.
  redis.whenUp(() => void recalled([], 0).catch(() => {}));

  return {
    async spendNonce(key, signedAtMs) {
      const askedAtMs = nowMs();
      // The second window is for a process whose clock is behind this one's.
      const keepMs = Math.ceil(Math.max(signedAtMs - askedAtMs, 0) + 2 * maxSkewMs);
      const answer = await recalled([`nonce:${key}`], keepMs).catch(() => null);
      if (!answer) throw new StoreUnavailable('Redis does not answer.');
      const [sinceMs, forgot, isFirst] = answer;
      if (forgot && signedAtMs <= sinceMs) throw new StoreUnavailable('Redis has forgotten the nonces of that time.');
      const mayBeInDatabase = signedAtMs > askedAtMs || signedAtMs <= sinceMs + maxSkewMs;
      return isFirst === 1 && (!mayBeInDatabase || database.spendNonce(key, signedAtMs));
    },
    forgetNonces: (signedBeforeMs) => database.forgetNonces(signedBeforeMs),
  };
}
