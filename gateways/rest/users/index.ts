import type { Route } from '../../http/route.ts';

export const USER_ROUTES: Route[] = [];
