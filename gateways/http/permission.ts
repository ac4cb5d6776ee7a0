import type { RequestHandler } from 'express';
import type { Principal } from '../../aggregates/principal.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import { hasPermission, isPrivileged, type Permission } from '../../aggregates/user/permissions.ts';
import { callerOf } from './caller.ts';
import type { Dependencies } from './dependencies.ts';
import { refuse } from './envelope.ts';

/** With RBAC off, only what is privileged is still checked. */
function checkPermission({ rbacEnabled }: Dependencies, who: Principal, permission: Permission): Result<void> {
  const isChecked = rbacEnabled || isPrivileged(permission);
  return !isChecked || hasPermission(who, permission)
    ? ok(undefined)
    : refused('AUTH_FORBIDDEN', `This needs the permission ${permission}, which you lack. Ask an admin.`);
}

export const requirePermission =
  (dependencies: Dependencies, permission: Permission): RequestHandler =>
  (_req, res, next) => {
    const allowed = checkPermission(dependencies, callerOf(res), permission);
    return allowed.ok ? next() : refuse(res, allowed.refusal);
  };
