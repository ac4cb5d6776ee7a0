import { ANALYTICS_VIEWS } from './analytics.ts';
import { approvals } from './approvals.ts';
import { COST_VIEWS } from './costs.ts';
import { loops } from './loops.ts';
import { approvalWaits, dailyRuns, guardRefusals, toolHealth } from './reports.ts';
import { toolAudit } from './tool-audit.ts';
import type { View } from './view.ts';

export type { View };

/** Like the tables, a public interface. Each comes after the views that it reads. */
export const VIEWS: readonly View[] = [
  approvals,
  loops,
  toolAudit,
  dailyRuns,
  toolHealth,
  guardRefusals,
  approvalWaits,
  ...COST_VIEWS,
  ...ANALYTICS_VIEWS,
];
