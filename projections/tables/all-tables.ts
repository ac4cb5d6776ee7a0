import { capabilities, endpoints } from './agent-assets.ts';
import { agents } from './agents.ts';
import type { Table } from './columns.ts';
import { delegationGroups } from './delegation-groups.ts';
import { delegations } from './delegations.ts';
import { evaluations } from './evaluations.ts';
import { TABLES } from './schema.ts';
import { users } from './users.ts';

/** Every table that is folded from the log. */
export const ALL_TABLES: readonly Table[] = [
  ...TABLES,
  delegations,
  delegationGroups,
  evaluations,
  users,
  agents,
  capabilities,
  endpoints,
];
