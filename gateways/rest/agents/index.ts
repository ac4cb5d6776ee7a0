import type { Route } from '../../http/route.ts';
import { ASSET_ROUTES } from './assets.ts';
import { READING_ROUTES } from './reading.ts';
import { WRITING_ROUTES } from './writing.ts';

export const AGENT_ROUTES: Route[] = [...READING_ROUTES, ...WRITING_ROUTES, ...ASSET_ROUTES];
