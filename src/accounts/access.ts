import type { Principal } from '../../aggregates/principal.ts';
import type { Accounts } from '../../commands/users/accounts.ts';
import { currentStanding } from '../../commands/users/find.ts';
import type { Dependencies } from '../../gateways/http/dependencies.ts';
import { Attempts, type SharedCounts } from '../../gateways/identity/attempts.ts';
import { createAuthenticator } from '../../gateways/identity/authenticate.ts';
import type { Settings } from '../settings.ts';

/** What the gateways need to tell who is calling, and what they may do. */
export function accessOf(
  { jwt, registration, rbac, login }: Settings,
  accounts: Accounts,
  anonymous: Principal | undefined,
  sharedCounts: SharedCounts | undefined,
): Pick<Dependencies, 'accounts' | 'authenticate' | 'signIn' | 'rbacEnabled'> {
  const { secret, issuer, audience } = jwt;
  return {
    accounts,
    authenticate: createAuthenticator({
      ...jwt,
      anonymous,
      standing: (bearer, issuance) => currentStanding(accounts, bearer, issuance),
    }),
    signIn: {
      registrationIsOpen: registration === 'open',
      signer: secret ? { secret, issuer, audience } : undefined,
      attempts: new Attempts(login, sharedCounts),
    },
    rbacEnabled: rbac.enabled,
  };
}
