import type { Principal } from '../../aggregates/principal.ts';

/** Whoever sits at this terminal, or calls `refold dev` with no token. */
export const DEV_USER: Principal = { id: 'dev', roles: ['admin'], scopes: ['*'], attributes: {} };
