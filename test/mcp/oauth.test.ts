import { ClientCredentialsProvider } from '@modelcontextprotocol/sdk/client/auth-extensions.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import express from 'express';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { app, service, tool } from 'refold';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { site } from '../a2a-client/sdk-agent.ts';
import { apiAt, open } from '../harness/server.ts';
import { connect, textOf } from './clients.ts';

/** An authorization server, whose tokens are for the resource that the client names. */
async function openIssuer() {
  const { app: server, url } = await site();
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const sign = (aud) =>
    new SignJWT({ sub: 'ada', iss: url, aud })
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime('1h')
      .sign(privateKey);
  const endpoints = { authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token` };
  server
    .get('/.well-known/oauth-authorization-server', (_req, res) =>
      res.json({ issuer: url, ...endpoints, response_types_supported: ['code'] }),
    )
    .get('/keys', async (_req, res) => res.json({ keys: [await exportJWK(publicKey)] }))
    .post('/token', express.urlencoded(), async ({ body }, res) =>
      res.json({ access_token: await sign(body.resource), token_type: 'Bearer' }),
    );
  return { sign, url };
}

/** Mounted under a prefix, where only the challenge can lead to the metadata. */
async function openShop(audienceAt) {
  const [issuer, host] = [await openIssuer(), await site()];
  const url = `${host.url}/ai`;
  const tools = { who: tool({ input: z.object({}), run: (_input, { principal }) => principal.id }) };
  const env = { JWT_ISSUER: issuer.url, JWT_JWKS_URL: `${issuer.url}/keys`, JWT_AUDIENCE: audienceAt(url) };
  const { runtime } = await open(app({ services: [service({ name: 'shop', tools })] }), { env });
  host.app.use('/ai', runtime.router);
  const listAs = async (aud) =>
    apiAt(url)('POST', '/mcp', {
      token: await issuer.sign(aud),
      headers: { accept: 'application/json, text/event-stream' },
      body: { jsonrpc: '2.0', id: 1, method: 'tools/list' },
    });
  return { url, issuer, listAs };
}

test('a client finds the issuer from the 401 and signs in, and a token for another service is refused', async () => {
  const { url, issuer, listAs } = await openShop((url) => `shop, ${url}/mcp`);
  const authProvider = new ClientCredentialsProvider({
    clientId: 'desk',
    clientSecret: 'secret',
    expectedIssuer: issuer.url,
  });
  const { call } = await connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { authProvider }));
  expect(textOf(await call('shop_who'))).toBe('ada');
  expect((await listAs('shop')).status).toBe(200);
  const { status, headers } = await listAs('payroll');
  expect([status, headers.get('www-authenticate')]).toEqual([
    401,
    `Bearer error="invalid_token", resource_metadata="${url}/.well-known/oauth-protected-resource/mcp"`,
  ]);
});

test("without JWT_AUDIENCE, an issuer's token is believed only if it names no audience", async () => {
  const { listAs } = await openShop(() => '');
  expect(await listAs('payroll')).toMatchObject({
    status: 401,
    body: { message: expect.stringContaining('JWT_AUDIENCE') },
  });
  expect((await listAs(undefined)).status).toBe(200);
});
