import type * as real from '../../../src/adapters/coordination/index.ts';
import { sqliteCoordination } from '../../../src/adapters/coordination/sqlite.ts';
import { currentWorld } from '../current-world.ts';
import { Link } from '../machine/link.ts';

type Method = (...given: unknown[]) => Promise<unknown>;

/** The real SQLite adapter, on a database that the nodes share and reach over their links. */
export const openCoordination: typeof real.openCoordination = async () => {
  const world = currentWorld();
  const link = new Link(world);
  const adapter = await sqliteCoordination(world.databases.coordination);
  const linked = Object.entries(adapter).map(([name, method]) => [
    name,
    (...given: unknown[]) => link.query(() => (method as Method)(...given)),
  ]);
  return { ...(Object.fromEntries(linked) as typeof adapter), close: async () => {} };
};
