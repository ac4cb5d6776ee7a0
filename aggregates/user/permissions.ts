import { isAdmin, missingScopes, type Principal } from '../principal.ts';

const PERMISSIONS = [
  'run:create',
  'run:read',
  'run:replay',
  'loop:read',
  'chat:use',
  'user:read_self',
  'user:update_self',
  'user:manage',
  'agent:create',
  'agent:read',
  'agent:update',
  'agent:activate',
  'agent:manage',
  'mcp:create',
  'mcp:read',
  'mcp:update',
  'mcp:invoke',
  'mcp:manage',
  'event:publish',
] as const;

export type Permission = (typeof PERMISSIONS)[number];

/** Managing reaches what belongs to others, and publishing starts runs with scopes that the publisher may lack. */
export const isPrivileged = (permission: Permission): boolean =>
  permission.endsWith(':manage') || permission === 'event:publish';

/** A member may do all that is not privileged, and an admin everything. A scope of that name lets a member publish. */
export const hasPermission = (who: Principal, permission: Permission): boolean =>
  !isPrivileged(permission) ||
  isAdmin(who) ||
  (permission === 'event:publish' && missingScopes(who, [permission]).length === 0);
