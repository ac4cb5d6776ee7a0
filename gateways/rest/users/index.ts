import type { Route } from '../../http/route.ts';
import { MANAGEMENT_ROUTES } from './management.ts';
import { SIGN_IN_ROUTES } from './sign-in.ts';

export const USER_ROUTES: Route[] = [...SIGN_IN_ROUTES, ...MANAGEMENT_ROUTES];
