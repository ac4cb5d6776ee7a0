import { type DatabaseConnection, type Driver, SqliteDialect, SqliteDriver } from 'kysely';
import type { ReadDatabase } from '../../../projections/tables/database.ts';
import { currentWorld } from '../current-world.ts';
import { readDatabaseOn } from '../machine/databases.ts';
import { Link } from '../machine/link.ts';

const STALL_MS = 12_000;

/** The nodes share one SQLite database. Each query or transaction waits first, so that another node's can get ahead. */
export async function openReadDatabase(): Promise<ReadDatabase> {
  const world = currentWorld();
  const link = new Link(world);
  const config = { database: world.databases.tables };

  class DistantDriver extends SqliteDriver {
    override async acquireConnection(): Promise<DatabaseConnection> {
      const isStalled = world.strikes('stalled projector', STALL_MS);
      await world.scheduler.sleep(isStalled ? world.dice.between(0, STALL_MS) : link.latencyMs());
      return super.acquireConnection();
    }
  }
  class DistantDialect extends SqliteDialect {
    override createDriver(): Driver {
      return new DistantDriver(config);
    }
  }

  return readDatabaseOn(config.database, new DistantDialect(config));
}
