import type { Role } from '../../roles.ts';
import { readSettings } from '../../settings.ts';
import { logLeakedRejections } from '../app/leaked-rejections.ts';
import { loadApp } from '../app/load-app.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { AppServer } from '../server/app-server.ts';
import { printBanner } from '../server/banner.ts';
import { stopSignal, whenAborted } from '../signals.ts';
import { warn } from '../terminal.ts';

/** RFC 7518 asks this much of an HS256 key. */
const MIN_SECRET_BYTES = 32;
const MAKE_A_SECRET = '"openssl rand -hex 32" makes one';

export default async function serve(path: string, { json, role }: { json?: boolean; role: Role }): Promise<ExitCode> {
  const settings = { ...readSettings(process.env), role };
  const { secret, jwksUrl } = settings.jwt;
  if (!secret && !jwksUrl) {
    throw new Mistake(`Set JWT_SECRET (${MAKE_A_SECRET}) or JWT_JWKS_URL. To work without tokens, use "refold dev".`);
  }
  logLeakedRejections(settings);
  const app = await loadApp(path, settings);
  const server = new AppServer(settings);
  await server.listen();
  const stop = stopSignal();
  const catalog = await server.serve(app);
  if (secret && Buffer.byteLength(secret) < MIN_SECRET_BYTES) {
    warn(
      `JWT_SECRET is shorter than ${MIN_SECRET_BYTES} bytes, and could be guessed. Use a longer one: ${MAKE_A_SECRET}.`,
    );
  }
  const access = `A bearer token is required.${secret ? ' "refold token USER" prints one, as POST /auth/login does.' : ''}`;
  printBanner({ event: 'listening', server, catalog, settings, access }, json);
  await whenAborted(stop);
  await server.stop();
  return EXIT.ok;
}
