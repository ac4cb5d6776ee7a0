import { digest } from '../../aggregates/digest.ts';
import type { Run } from '../../aggregates/run/state.ts';
import type { CatalogEntry } from '../../commands/ports.ts';
import type { Lease } from './lease.ts';

const SHORT_CHECKSUM = 12;

const short = (checksum: string): string => checksum.slice(0, SHORT_CHECKSUM);

/** What a worker's heartbeat says of its code. */
export const offerOf = (entries: readonly CatalogEntry[]): string =>
  entries.map(({ checksum }) => short(checksum)).join(' ');

/**
 * In a rolling deploy, a worker on another version may lack a tool or a step of the run. So it leaves the run to those
 * on the run's own version, for as long as there are any.
 */
export const suitsAnother = (lease: Lease, { origin }: Run, own: CatalogEntry): boolean =>
  own.checksum !== origin.definitionChecksum &&
  lease.others().some(({ offer }) => offer?.includes(short(origin.definitionChecksum)));

/** How many workers get to try the run before this one. Each works out the same order, which differs from run to run. */
export function placeInLine(lease: Lease, runId: string): number {
  const takers = lease.others().filter(({ offer }) => offer !== null);
  const own = takers.length > 0 ? digest([lease.workerId, runId]) : '';
  return takers.filter(({ workerId }) => digest([workerId, runId]) < own).length;
}
