import { once } from 'node:events';
import { get } from 'node:http';
import { decodeJwt } from 'jose';
import { expect, test } from 'vitest';
import { expectMistake, project, WORKSHOP } from './refold.ts';

const startRun = async ({ api }, input, token = undefined) =>
  (await api('POST', '/api/runs', { token, body: { agent_code: 'clerk', input } })).body.data.run_id;

const outputOf = async ({ api }, id, token = undefined) => {
  const read = async () => (await api('GET', `/api/runs/${id}`, { token })).body.data;
  await expect.poll(async () => (await read()).status).toBe('success');
  return (await read()).output;
};

test('dev answers only its own machine, and keeps its port', async () => {
  const { listening, refold } = project({ 'app.ts': WORKSHOP });
  const { url, api, seen } = await listening(['dev', 'app.ts', '--json'], { SERVER_HOST: '127.0.0.2' });
  expect(JSON.parse(seen.stdout)).toMatchObject({ url, agents: [{ name: 'clerk', scripted: true }] });
  expect((await api('GET', '/api/runs')).status).toBe(200);
  expect((await api('GET', '/api/runs', { headers: { origin: 'https://other.example' } })).status).toBe(403);
  const [response] = await once(get(`${url}/api/runs`, { headers: { host: 'other.example' } }), 'response');
  expect(response.resume().statusCode).toBe(403);
  expectMistake(await refold(['dev', 'app.ts'], { env: { SERVER_PORT: new URL(url).port } }), /in use.*SERVER_PORT/);
});

test('dev reloads for an import of any kind, and outlives a broken edit', async () => {
  const { listening, write } = project({
    'app.ts': `import { agent, app } from 'refold';
      import { scriptedModel } from 'refold/testing';
      import a from './lib/a.ts'; import b from './lib/b.mjs'; import c from './lib/c.json';
      export default app({ agents: [agent({ name: 'clerk', model: scriptedModel([[a, b, c.text].join()]) })] });`,
    'lib/a.ts': `export default 'a1';`,
    'lib/b.mjs': `export default 'b1';`,
    'lib/c.json': '{"text":"c1"}',
  });
  const server = await listening(['dev', 'app.ts']);
  const answer = async () => outputOf(server, await startRun(server, 'hi'));
  const reloadsTo = async (name, text, expected) => {
    const reloads = () => server.seen.stdout.split('Reloaded.').length;
    const before = reloads();
    write(name, text);
    await expect.poll(reloads).toBeGreaterThan(before);
    expect(await answer()).toBe(expected);
  };
  await reloadsTo('lib/a.ts', `export default 'a2';`, 'a2,b1,c1');
  await reloadsTo('lib/b.mjs', `export default 'b2';`, 'a2,b2,c1');
  await reloadsTo('lib/c.json', '{"text":"c2"}', 'a2,b2,c2');

  write('lib/a.ts', '\nexport default = ;');
  await server.prints('refold: lib/a.ts:2: ');
  expect(await answer()).toBe('a2,b2,c2');
  write('lib/a.ts', `export { default } from './new.ts';`);
  await server.prints(`Cannot find module './new.ts'`);
  await reloadsTo('lib/new.ts', `export default 'a3';`, 'a3,b2,c2');
});

test('a run that is under way during a reload ends on the new code, and its tool runs once', async () => {
  const { listening, write, lines, has } = project({ 'app.ts': WORKSHOP });
  const server = await listening(['dev', 'app.ts']);
  const id = await startRun(server, 'slow');
  await expect.poll(() => has('effects')).toBe(true);
  write('app.ts', `${WORKSHOP.replace('Got ', 'Now got ')} setImmediate(() => appendFileSync('gate', ''));`);
  await server.prints('Reloaded.');
  expect(await outputOf(server, id)).toBe('Now got finished');
  expect(lines('effects')).toEqual(['slow']);
});

test('serve needs a key, takes the tokens of token, and outlives a leaked rejection', async () => {
  const { listening, refold, write, has } = project({ 'app.ts': WORKSHOP });
  expectMistake(await refold(['serve', 'app.ts']), /JWT_SECRET.*JWT_JWKS_URL/);
  expect(has('.refold')).toBe(false);

  write('.env', '\uFEFFJWT_SECRET=short\r\n\r\nJWT_ISSUER=file\r\n');
  const env = { JWT_ISSUER: 'real' };
  const server = await listening(['serve', 'app.ts'], env);
  await server.prints('JWT_SECRET is shorter than 32 bytes');
  const grant = ['--role', 'r1', '--role', 'r2', '--scope', 's', '--tenant', 'acme', '--expires-in', '600'];
  const { stdout, stderr } = await refold(['token', 'ada', ...grant], { env });
  expect(stdout + stderr).toMatch(/^[\w.-]+\n$/);
  const token = stdout.trim();
  const claims = decodeJwt(token);
  expect(claims).toMatchObject({ sub: 'ada', roles: ['r1', 'r2'], scope: ['s'], tenant: 'acme', iss: 'real' });
  expect(claims.exp - claims.iat).toBe(600);

  expect((await server.api('GET', '/api/runs')).status).toBe(401);
  expect(await outputOf(server, await startRun(server, 'leak', token), token)).toBe('Got leaked');
  await server.prints('forgotten');
  expect((await server.kill('SIGINT')).code).toBe(0);
});

test.each([
  ['one signal lets a running tool finish', ({ write }) => write('gate', ''), 0, true],
  ['a second signal exits at once', (_files, server) => server.kill('SIGINT'), 130, false],
])('%s', async (_name, next, code, hasResult) => {
  const files = project({ 'app.ts': WORKSHOP });
  const server = await files.listening(['dev', 'app.ts'], { SERVER_SHUTDOWN_TIMEOUT_SECONDS: '600' });
  const id = await startRun(server, 'slow');
  await expect.poll(() => files.has('effects')).toBe(true);
  server.kill('SIGTERM');
  const isListening = () =>
    fetch(`${server.url}/ping`, { headers: { connection: 'close' } }).then(Boolean, () => false);
  await expect.poll(isListening).toBe(false);
  next(files, server);
  expect((await server.exited).code).toBe(code);
  const { timeline } = JSON.parse((await files.refold(['show', id, '--json'])).stdout);
  expect(timeline.some(({ kind }) => kind === 'result')).toBe(hasResult);
});
