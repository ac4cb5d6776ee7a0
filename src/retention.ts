import type { Context } from '../commands/context.ts';
import type { Logger } from '../projections/ports.ts';
import type { Tables } from '../projections/tables/index.ts';

export type RetentionPorts = { context: Context; tables: Tables; logger: Logger };

export function startRetention(_ports: RetentionPorts, _retentionMs: number): { stop(): Promise<void> } {
  return { stop: async () => {} };
}
