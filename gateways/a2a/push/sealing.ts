import { ok, type Result } from '../../../aggregates/refusal.ts';
import type { Registration, Sealed } from '../../../aggregates/webhook/events.ts';
import type { Keys } from '../../identity/keys.ts';

/** What its owner may read back. */
export type Address = { url: string; scheme?: string };

/** What nobody may. */
export type Credentials = { token?: string; authorization?: string };

export type Target = { address: Address; credentials: Credentials };

const purposeOf = (part: keyof Sealed, runId: string, webhookId: string): string =>
  JSON.stringify(['webhook', part, runId, webhookId]);

export function sealTarget(keys: Keys, runId: string, webhookId: string, target: Target): Result<Sealed> {
  const seal = (part: keyof Sealed) => keys.seal(JSON.stringify(target[part]), purposeOf(part, runId, webhookId));
  const address = seal('address');
  if (!address.ok) return address;
  if (Object.keys(target.credentials).length === 0) return ok({ address: address.value });
  const credentials = seal('credentials');
  return credentials.ok ? ok({ address: address.value, credentials: credentials.value }) : credentials;
}

export function openTarget(keys: Keys, runId: string, { id, sealed }: Registration): Result<Target> {
  const open = (part: keyof Sealed) =>
    sealed[part] === undefined ? ok('{}') : keys.open(sealed[part], purposeOf(part, runId, id));
  const [address, credentials] = [open('address'), open('credentials')];
  if (!address.ok) return address;
  if (!credentials.ok) return credentials;
  return ok({ address: JSON.parse(address.value), credentials: JSON.parse(credentials.value) });
}
