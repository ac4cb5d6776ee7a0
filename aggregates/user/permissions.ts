import { isAdmin, type Principal } from '../principal.ts';

export const PERMISSIONS = [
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
] as const;

export type Permission = (typeof PERMISSIONS)[number];

/** Everyone is a member, who may do all but manage. An admin may do everything. */
export const hasPermission = (who: Principal, permission: Permission): boolean =>
  !permission.endsWith(':manage') || isAdmin(who);
