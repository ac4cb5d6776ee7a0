import type { Dependencies } from '../http/dependencies.ts';
import type { Route } from '../http/route.ts';
import { AGENT_ROUTES } from './agents/index.ts';
import { AGUI_ROUTES } from './agui.ts';
import { APPROVAL_ROUTES } from './approvals.ts';
import { CHAT_ROUTE } from './chat.ts';
import { COPILOTKIT_ROUTES } from './copilotkit.ts';
import { DERIVED_RUN_ROUTES } from './derived-runs.ts';
import { EVENT_ROUTE } from './events.ts';
import { FEEDBACK_ROUTE } from './feedback.ts';
import { HEALTH_ROUTES, METRICS_ROUTE } from './health.ts';
import { LOOP_ROUTES } from './loops.ts';
import { MCP_SERVER_ROUTES } from './mcp-servers/index.ts';
import { openApiRoute } from './openapi.ts';
import { MODEL_REQUEST_ROUTE } from './run-model-request.ts';
import { RUN_TIMELINE_ROUTE } from './run-timeline.ts';
import { RUN_WORKFLOW_ROUTE } from './run-workflow.ts';
import { RUN_ROUTES } from './runs.ts';
import { STATS_ROUTE } from './stats.ts';
import { THREAD_ROUTES } from './threads.ts';
import { USER_ROUTES } from './users/index.ts';

const API: readonly Route[] = [
  ...HEALTH_ROUTES,
  ...USER_ROUTES,
  ...AGENT_ROUTES,
  ...MCP_SERVER_ROUTES,
  ...AGUI_ROUTES,
  ...COPILOTKIT_ROUTES,
  CHAT_ROUTE,
  ...RUN_ROUTES,
  ...DERIVED_RUN_ROUTES,
  RUN_WORKFLOW_ROUTE,
  FEEDBACK_ROUTE,
  RUN_TIMELINE_ROUTE,
  MODEL_REQUEST_ROUTE,
  STATS_ROUTE,
  EVENT_ROUTE,
  ...LOOP_ROUTES,
  ...APPROVAL_ROUTES,
  ...THREAD_ROUTES,
];

const described = (routes: readonly Route[]): readonly Route[] => [...routes, openApiRoute(routes)];

/** Every route that refold serves. */
export const ROUTES = described(API);

export function routesOffered({ exposed, hostLogsIn, probesOnly, metrics }: Dependencies): readonly Route[] {
  const routes = metrics ? API : API.filter((route) => route !== METRICS_ROUTE);
  if (probesOnly) return routes.filter((route) => route.public && HEALTH_ROUTES.includes(route));
  if (!exposed.includes('rest')) return routes.filter((route) => route.byDefault || route === METRICS_ROUTE);
  return described(hostLogsIn ? routes.filter((route) => !USER_ROUTES.includes(route)) : routes);
}
