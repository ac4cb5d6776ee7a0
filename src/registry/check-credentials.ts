import type { Catalog } from '../../commands/ports.ts';
import type { Keys } from '../../gateways/identity/keys.ts';
import { SetupError } from '../setup-error.ts';

/** The name that is not found is not shown: it may be the secret itself. */
export function checkCredentials({ remotes }: Catalog, keys: Keys): void {
  const problems = [...remotes.values()].flatMap(({ agentCode, endpoint: { authType, credentialRef } }) => {
    if (credentialRef === undefined) return [];
    const subject = `Remote agent ${agentCode}`;
    if (!keys.credential(credentialRef).ok) {
      return [`${subject}: credential must be the name of an entry of A2A_AUTH_CREDENTIALS_JSON.`];
    }
    const signing = authType === 'goai_hmac_sha256' ? keys.signingCredential(credentialRef) : undefined;
    return signing?.ok === false ? [`${subject}: ${signing.refusal.message}`] : [];
  });
  if (problems.length > 0) throw new SetupError(problems);
}
