import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { start } from 'refold';
import { onTestFinished } from 'vitest';
import { GATEWAYS } from '../../gateways/http/exposure.ts';
import { signToken } from '../../gateways/identity/sign-token.ts';
import { createServerApp } from '../../gateways/router.ts';
import { RAISED_LIMITS } from './raised-limits.ts';
import { replayAtEnd } from './replaying.ts';

export const SECRET = 'a-secret-for-tests-that-is-long-enough';

/** Blanks the settings of the machine that runs the tests, so that no test reaches a real provider or database. */
const BLANKED = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) =>
      /^(MODEL|OPENAI|ANTHROPIC|DEEPSEEK|DASHSCOPE|MODELSCOPE|JWT|LIMIT|SERVER|CORS|WORKER|EVENT_STORE|READ_MODEL|MYSQL|REDIS|RATE_LIMIT|AUTH|RBAC|RETENTION|REFOLD|OUTBOUND|CIRCUIT|DOWNSTREAM|SERVICE|KAFKA|OTEL|A2A)_/.test(
        name,
      ),
    )
    .map((name) => [name, '']),
);

export const ISOLATED = { ...BLANKED, ...RAISED_LIMITS };

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'refold-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const token = (user, claims = {}) =>
  signToken({ secret: SECRET }, { id: user, roles: [], scopes: [], ...claims });

/** Gives `api(method, path, { token, body, headers })`. A body that is text is sent as it is. */
export const apiAt =
  (url) =>
  async (method, path, { token = undefined, body = undefined, headers = {} } = {}) => {
    const response = await fetch(url + path, {
      method,
      headers: {
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...(token && { authorization: `Bearer ${token}` }),
        ...headers,
      },
      body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.status !== 204 && response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  };

/** Starts the app on a store of its own, for the length of the test. Pass `env` of another to share that one's store. */
export async function open(app, { env = {}, ...options } = {}) {
  const settings = {
    ...ISOLATED,
    JWT_SECRET: SECRET,
    SERVER_SHUTDOWN_TIMEOUT_SECONDS: '0.2',
    ...env,
    EVENT_STORE_URL: env.EVENT_STORE_URL ?? `sqlite:${join(scratchFolder(), 'events.db')}`,
  };
  const runtime = await start(app, { expose: GATEWAYS, ...options, env: settings });
  replayAtEnd(app, settings);
  onTestFinished(() => runtime.stop());
  return { runtime, env: settings };
}

/** As `open`, and serves it on loopback. */
export async function serve(app, options = {}) {
  const opened = await open(app, options);
  const server = createServerApp(opened.runtime.router).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  return { ...opened, server, url, token, api: apiAt(url) };
}
