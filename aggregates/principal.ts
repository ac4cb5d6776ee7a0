import type { JsonObject } from './json.ts';

/** Who is acting. A run acts as whoever started it. */
export type Principal = {
  id: string;
  tenant?: string;
  roles: string[];
  /** `*` stands for every scope. */
  scopes: string[];
  attributes: JsonObject;
};

export type Owner = { id: string; tenant?: string };

/** No token may name a user with this prefix, so nobody can pass for the runtime. */
export const RESERVED_ID_PREFIX = 'refold:';

/** Of roles, and of scopes, in one token or one stored user. */
export const MAX_GRANTS = 256;

export const APP_PRINCIPAL: Principal = {
  id: `${RESERVED_ID_PREFIX}app`,
  roles: ['admin'],
  scopes: ['*'],
  attributes: {},
};

export const ownerOf = ({ id, tenant }: Owner): Owner => (tenant === undefined ? { id } : { id, tenant });

export const isOwner = (who: Owner, owner: Owner): boolean => who.id === owner.id && who.tenant === owner.tenant;

export const isAdmin = (who: Principal): boolean => who.roles.includes('admin');

/** An admin with a tenant administers that tenant; one without administers all. */
export const administers = (who: Principal, owner: Owner): boolean =>
  isAdmin(who) && (who.tenant === undefined || who.tenant === owner.tenant);

export const maySee = (who: Principal, owner: Owner): boolean => isOwner(who, owner) || administers(who, owner);

export const missingScopes = (who: Principal, required: readonly string[]): string[] =>
  who.scopes.includes('*') ? [] : required.filter((scope) => !who.scopes.includes(scope));
