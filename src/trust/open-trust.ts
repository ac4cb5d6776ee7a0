import { type Ports, StoreUnavailable } from '../../commands/ports.ts';
import { createKeys } from '../../gateways/identity/keys.ts';
import { createSignatures, type Nonces, type Signatures } from '../../gateways/identity/signatures.ts';
import { createOutbound } from '../../gateways/outbound/outbound.ts';
import type { Trust } from '../../gateways/trust.ts';
import { openCoordination } from '../adapters/coordination/index.ts';
import type { SharedRedis } from '../adapters/redis/connection.ts';
import { redisNonces } from '../adapters/redis/nonces.ts';
import type { Settings } from '../settings.ts';
import { rootSecrets } from './root-secrets.ts';

/** For a process's calls to itself. Nobody can overhear those, so they need not stop while Redis is down. */
type Local = { loopbackSignatures: Signatures };

type Closable = { close(): Promise<void> };

/** On connections of their own, so that a crowd of signed requests cannot hold up the heartbeat. */
function noncesOnDemand(settings: Settings): Nonces & Closable {
  let opening: Promise<Nonces & Closable> | undefined;
  const opened = (): Promise<Nonces> => {
    opening ??= openCoordination(settings).catch((cause: unknown) => {
      opening = undefined;
      throw new StoreUnavailable('Signatures cannot be checked just now. Try again.', { cause });
    });
    return opening;
  };
  return {
    spendNonce: async (key, signedAtMs) => (await opened()).spendNonce(key, signedAtMs),
    forgetNonces: async (signedBeforeMs) => (await opened()).forgetNonces(signedBeforeMs),
    close: async () => (await opening?.catch(() => undefined))?.close(),
  };
}

/** Without Redis, nothing is loaded, opened or written until it is used. */
export function openTrust(
  settings: Settings,
  ports: Pick<Ports, 'clock' | 'timers' | 'ids'>,
  redis?: SharedRedis,
): Trust & Local & Closable {
  const { credentials, roots, maxSkewMs } = settings.machines;
  const outbound = createOutbound({ ...settings.outbound, maxBytes: settings.limits.responseBytes }, ports);
  const nonces = noncesOnDemand(settings);
  return {
    outbound,
    keys: createKeys(credentials, rootSecrets(roots, settings.eventStoreUrl)),
    signatures: createSignatures(ports, redis ? redisNonces(redis, nonces, ports.clock, maxSkewMs) : nonces, maxSkewMs),
    loopbackSignatures: createSignatures(ports, nonces, maxSkewMs),
    agentTimeoutMs: settings.agentTimeoutMs,
    close: async () => void (await Promise.all([outbound.close(), nonces.close()])),
  };
}
