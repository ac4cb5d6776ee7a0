import { Writable } from 'node:stream';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { hasEnded } from '../../../aggregates/run/state.ts';
import { traceContextFor } from '../../../aggregates/trace-context.ts';
import { createMcpServer } from '../../../gateways/mcp/server.ts';
import { startEngine } from '../../engine.ts';
import { readSettings } from '../../settings.ts';
import { logLeakedRejections } from '../app/leaked-rejections.ts';
import { loadApp } from '../app/load-app.ts';
import { DEV_USER } from '../dev-user.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import { stopSignal, whenAborted } from '../signals.ts';

/** Gives the only way to standard output. Whatever else is written there, by the app too, goes to standard error. */
function reserveStdout(): Writable {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return new Writable({ write: (chunk, _encoding, done) => void write(chunk, () => done()) });
}

export default async function mcp(path: string, { scope }: { scope?: string[] }): Promise<ExitCode> {
  const stdout = reserveStdout();
  const settings = readSettings(process.env);
  logLeakedRejections(settings);
  const ownRuns = new Set<string>();
  const engine = await startEngine(await loadApp(path, settings), settings, { onlyRuns: ownRuns });
  const { runs, ids } = engine.context;
  // The worker looks at each of these again and again.
  runs.observe({ committed: (run) => hasEnded(run) && ownRuns.delete(run.id) });
  const principal = scope ? { ...DEV_USER, roles: [], scopes: scope } : DEV_USER;
  const server = createMcpServer({ ...engine, adopt: (runId) => ownRuns.add(runId) }, ({ _meta }) => ({
    principal,
    ...traceContextFor({ traceparent: _meta?.traceparent }, ids),
  }));
  const clientLeft = new Promise<void>((resolve) => {
    process.stdin.once('end', resolve);
    server.onclose = resolve;
  });
  await server.connect(new StdioServerTransport(process.stdin, stdout));
  await Promise.race([clientLeft, whenAborted(stopSignal())]);
  await engine.stop();
  await server.close();
  await new Promise((flushed) => stdout.end(flushed));
  return EXIT.ok;
}
