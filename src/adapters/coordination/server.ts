import { slicesOf } from '../../../aggregates/slices.ts';
import { StoreUnavailable } from '../../../commands/ports.ts';
import type { Nonces } from '../../../gateways/identity/signatures.ts';
import { shownUrl } from '../../database-urls.ts';
import type { Coordination, DueEntry, DueQuery, Heartbeat } from '../../worker/coordination.ts';
import { ADDED_COLUMNS } from './added-columns.ts';
import type { Server, Session } from './session.ts';

type Transact = <Value>(work: (session: Session) => Promise<Value>) => Promise<Value>;

const ANSWER_TIMEOUT_MS = 10_000;
/** A statement has at most 65,535 parameters. */
const ENTRIES_PER_STATEMENT = 5000;
const BEFORE_ALL = { dueAtMs: Number.MIN_SAFE_INTEGER, stream: '' };

/** Coordination on PostgreSQL or MySQL. It takes over the server's connections, and closes them in the end. */
export async function serverCoordination(
  server: Server,
  { url, setting, timeoutMs = ANSWER_TIMEOUT_MS }: { url: string; setting: string; timeoutMs?: number },
): Promise<Coordination & Nonces & { close(): Promise<void> }> {
  const once: Transact = async (work) => {
    const session = await server.connect();
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error('its server did not answer in time')), timeoutMs);
    });
    try {
      const value = await Promise.race([work(session), silence]);
      session.release();
      return value;
    } catch (error) {
      // This also rolls back.
      session.destroy();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  };
  const withTables: Transact = (work) =>
    once(work).catch(async (error) => {
      if (error.code !== server.missingTableCode) throw error;
      await once(async ({ run }) => {
        for (const statement of server.create) await run(statement);
        // Entries may have gone with their table, so the index starts again.
        await run('DELETE FROM refold_due_checkpoint');
      });
      return once(work);
    });
  const use: Transact = (work) =>
    withTables(work).catch((cause) => {
      throw new StoreUnavailable("The workers' database is unavailable. Check its server, and try again.", { cause });
    });

  try {
    await withTables(({ run }) => run('SELECT 1 FROM refold_heartbeats, refold_due, refold_due_checkpoint LIMIT 0'));
    await once(addColumns);
  } catch (cause) {
    await server.close();
    const { message, code } = cause as NodeJS.ErrnoException;
    throw new Error(`Cannot keep the workers' tables in ${shownUrl(url)}: ${message || code}. Check ${setting}.`, {
      cause,
    });
  }
  return {
    beat: (workerId, leaseMs, offer = null) =>
      use(async ({ run, select }) => {
        await run(server.beat, [workerId, leaseMs, offer]);
        return select<Heartbeat>(
          'SELECT worker_id AS "workerId", count, lease_ms AS "leaseMs", offer FROM refold_heartbeats',
        );
      }),
    forget: (workerId) =>
      use(async ({ run }) => void (await run('DELETE FROM refold_heartbeats WHERE worker_id = ?', [workerId]))),
    checkpoint: () =>
      use(
        async ({ select }) =>
          (await select<{ position: string }>('SELECT position FROM refold_due_checkpoint'))[0]?.position ?? null,
      ),
    advance: (...change) => use((session) => advance(server, session, change)),
    listDue: (query) => use((session) => listDue(session, query)),
    spendNonce: (key, signedAtMs) => use(async ({ run }) => (await run(server.spendNonce, [key, signedAtMs])) > 0),
    forgetNonces: (signedBeforeMs) =>
      use(async ({ run }) => void (await run('DELETE FROM refold_nonces WHERE signed_at_ms < ?', [signedBeforeMs]))),
    close: server.close,
  };
}

async function addColumns({ run }: Session): Promise<void> {
  for (const { table, column } of ADDED_COLUMNS) {
    const probe = (): Promise<number> => run(`SELECT ${column} FROM refold_${table} LIMIT 0`);
    // Another process may add it first.
    await probe().catch(() =>
      run(`ALTER TABLE refold_${table} ADD COLUMN ${column} text`).catch((error) =>
        probe().catch(() => Promise.reject(error)),
      ),
    );
  }
}

const marksFor = (values: readonly unknown[], mark = '?'): string => values.map(() => mark).join(', ');

async function replaceEntries({ run }: Session, due: readonly DueEntry[], settled: readonly string[]): Promise<void> {
  for (const streams of slicesOf([...settled, ...due.map(({ stream }) => stream)], ENTRIES_PER_STATEMENT))
    await run(`DELETE FROM refold_due WHERE stream IN (${marksFor(streams)})`, streams);
  for (const entries of slicesOf(due, ENTRIES_PER_STATEMENT)) {
    await run(
      `INSERT INTO refold_due (stream, due_at_ms, agent_code, claimed_by, lane) VALUES ${marksFor(entries, '(?, ?, ?, ?, ?)')}`,
      entries.flatMap(({ stream, dueAtMs, agentCode, claimedBy, lane = null }) => [
        stream,
        dueAtMs,
        agentCode,
        claimedBy,
        lane,
      ]),
    );
  }
}

async function advance(
  server: Server,
  session: Session,
  [from, to, due, settled]: Parameters<Coordination['advance']>,
): Promise<boolean> {
  const { run } = session;
  await run(server.begin);
  // The checkpoint's row comes first, because its lock makes rivals take turns.
  const changed = await (from === null
    ? run(server.firstCheckpoint, [to])
    : run('UPDATE refold_due_checkpoint SET position = ? WHERE id = 1 AND position = ?', [to, from]));
  if (changed > 0) await replaceEntries(session, due, settled);
  await run('COMMIT');
  return changed > 0;
}

function listDue({ select }: Session, { nowMs, agentCodes, after = BEFORE_ALL, limit }: DueQuery): Promise<DueEntry[]> {
  // A list in SQL cannot be empty.
  const codes = [null, ...agentCodes];
  return select<DueEntry>(
    `SELECT stream, due_at_ms AS "dueAtMs", agent_code AS "agentCode", claimed_by AS "claimedBy", lane FROM refold_due
     WHERE due_at_ms BETWEEN ? AND ? AND (due_at_ms > ? OR stream > ?)
       AND (agent_code IS NULL OR agent_code IN (${marksFor(codes)}))
     ORDER BY due_at_ms, stream LIMIT ?`,
    [after.dueAtMs, nowMs, after.dueAtMs, after.stream, ...codes, limit],
  );
}
