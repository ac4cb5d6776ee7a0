import { randomBytes } from 'node:crypto';
import type { AppCatalog } from '../../authoring/catalog.ts';
import { readSettings, type Settings } from '../../settings.ts';
import { logLeakedRejections } from '../app/leaked-rejections.ts';
import { WatchedApp } from '../app/watched-app.ts';
import { DEV_USER } from '../dev-user.ts';
import { EXIT, type ExitCode, reportFailure } from '../exit.ts';
import { commandLine } from '../invocation.ts';
import { AppServer } from '../server/app-server.ts';
import { printBanner } from '../server/banner.ts';
import { stopSignal } from '../signals.ts';
import { inputShape } from '../wording.ts';

const ACCESS = 'This machine only. A request with no token is the admin "dev".';

const SECRET_BYTES = 32;

/** A generated secret lasts as long as the process, and so do the tokens signed with it. */
function devSettings(): Settings {
  const secret = process.env.JWT_SECRET?.trim() || randomBytes(SECRET_BYTES).toString('hex');
  const allow = process.env.OUTBOUND_ALLOW?.trim() || 'loopback,private';
  const settings = readSettings({ ...process.env, JWT_SECRET: secret, OUTBOUND_ALLOW: allow });
  // Keys must outlast the process, so none derives from a generated secret.
  const { machines } = readSettings(process.env);
  return { ...settings, machines, host: '127.0.0.1', registration: settings.registration ?? 'open' };
}

function thingsToTry(path: string, url: string, { agents }: AppCatalog): string[] {
  const [name] = agents.keys();
  if (name === undefined) return [];
  const chat = commandLine('chat', path, ...(agents.size > 1 ? [name] : []));
  if (inputShape(agents.get(name)?.definition)) return [chat];
  const body = JSON.stringify({ threadId: 'hello', messages: [{ id: '1', role: 'user', content: 'Hello' }] });
  return [chat, `curl -N ${url}/api/agents/${name}/agui --json '${body}'`];
}

export default async function dev(path: string, { json }: { json?: boolean }): Promise<ExitCode> {
  const settings = devSettings();
  logLeakedRejections(settings);
  const source = new WatchedApp(path, settings);
  const app = await source.load();
  const server = new AppServer(settings, { anonymous: DEV_USER });
  await server.listen();
  const stop = stopSignal();
  const banner = { server, settings, access: ACCESS };
  const catalog = await server.serve(app);
  const tries = thingsToTry(path, server.address.url, catalog);
  printBanner({ ...banner, event: 'listening', catalog, tries }, json);

  for (await source.changed(stop); !stop.aborted; await source.changed(stop)) {
    // After a broken edit, the last good version keeps serving.
    const edited = await source
      .load()
      .then((loaded) => server.checked(loaded))
      .catch(reportFailure);
    if (edited) printBanner({ ...banner, event: 'reloaded', catalog: await server.serve(edited) }, json);
  }
  await server.stop();
  return EXIT.ok;
}
