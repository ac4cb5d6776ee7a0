import { text } from 'node:stream/consumers';
import express from 'express';
import { expect, test } from 'vitest';
import { listen, send } from './raw-http.ts';
import { openShop, refusal } from './shop.ts';

const JSON_TYPE = { 'content-type': 'application/json' };

test("the router works under a prefix, behind the host's own parsers", async () => {
  const shop = await openShop();
  const ada = await shop.as('ada');
  const host = express().set('query parser', false).use(express.json(), express.urlencoded());
  const url = `${await listen(host.use('/agents', shop.runtime.router))}/agents/api/runs`;
  const headers = { authorization: `Bearer ${ada.token}`, ...JSON_TYPE };
  const post = (body, type) => send(url, { method: 'POST', headers: { ...headers, ...type }, body });

  const started = await post('{"agent_code":"echo","input":"Hello","run_id":"r"}');
  expect(started.status).toBe(202);
  expect(started.headers).not.toHaveProperty('strict-transport-security');
  await ada.reach('r', 'success');
  expect((await send(`${url}/r`, { headers })).body.data).toMatchObject({ output: 'Hello' });
  expect((await send(`${url}?status=failed`, { headers })).body.data).toEqual([]);
  expect(await post(`${'['.repeat(99)}${']'.repeat(99)}`)).toMatchObject(
    refusal(400, 'VALIDATION_FAILED', 'LIMIT_JSON_DEPTH'),
  );
  expect(await post('agent_code=echo', { 'content-type': 'application/x-www-form-urlencoded' })).toMatchObject(
    refusal(400, 'VALIDATION_FAILED', 'Content-Type'),
  );
});

test("the host's other paths are answered as if the router were not there", async () => {
  const origin = 'https://shop.example';
  const shop = await openShop({ CORS_ORIGINS: origin });
  const hostWith = (...mounted) =>
    express()
      .get('/api/broken', () => Promise.reject(new Error('The host failed.')))
      .use([...mounted, (_req, _res, next) => next()])
      .post(['/api/orders', '/api/runs/:id/notes'], async (req, res) => res.send(await text(req)))
      .delete('/api/runs/:id', (req, res) => res.send(req.params.id))
      .use((error, _req, res, _next) => res.status(418).send(error.message));
  const hosts = [await listen(hostWith(shop.runtime.router)), await listen(hostWith())];

  for (const [method, path, status] of [
    ['POST', '/api/orders', 200],
    ['POST', '/api/runs/r/notes', 200],
    ['DELETE', '/api/runs/r', 200],
    ['OPTIONS', '/api/orders', 200],
    ['GET', '/api/broken', 418],
    ['GET', '/api/unknown', 404],
  ]) {
    const request = { method, headers: { origin, ...JSON_TYPE }, body: method === 'POST' ? '{not JSON' : undefined };
    const [mounted, alone] = await Promise.all(hosts.map((url) => send(url + path, request)));
    expect(mounted.status, path).toBe(status);
    expect(mounted, path).toEqual({ ...alone, headers: { ...alone.headers, date: expect.any(String) } });
  }
});
