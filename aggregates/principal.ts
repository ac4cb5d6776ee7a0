import type { JsonObject } from './json.ts';

/** An app types its own: `declare module 'refold' { interface Attributes { plan: 'free' | 'pro' } }`. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to.
export interface Attributes {}

/** Who is acting. A run acts as whoever started it. */
export type Principal = {
  id: string;
  tenant?: string;
  roles: string[];
  /** `*` stands for every scope. */
  scopes: string[];
  /** Any of them may be absent: the app itself, a schedule and a token have none. */
  attributes: [keyof Attributes] extends [never] ? JsonObject : Partial<Attributes>;
};

/** A principal as an app names one. */
export type Caller = Pick<Principal, 'id'> & Partial<Principal>;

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
