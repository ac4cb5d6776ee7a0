import { z } from 'zod';
import { PrincipalId } from '../../aggregates/identifiers.ts';
import { type JsonObject, toJson } from '../../aggregates/json.ts';
import { MAX_GRANTS } from '../../aggregates/principal.ts';

const Grants = z.array(PrincipalId).max(MAX_GRANTS).default([]);

/** Whom an app's own code names. It is strict, because an admin with a misspelt `tenant` would administer them all. */
export const NamedCaller = z.strictObject({
  id: PrincipalId,
  tenant: PrincipalId.optional(),
  roles: Grants,
  scopes: Grants,
  attributes: z
    .record(z.string(), z.json().optional())
    .default({})
    // The copy has no key that was undefined.
    .transform((attributes) => toJson(attributes) as JsonObject),
});
