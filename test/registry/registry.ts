import { expect, onTestFinished } from 'vitest';
import { routeFor } from '../../commands/agents/route.ts';
import { AppCatalog } from '../../src/authoring/catalog.ts';
import { readSettings } from '../../src/settings.ts';
import { openStorage } from '../../src/storage.ts';
import { openStudio, studioApp } from '../versions/studio.ts';

export const KEY = 'a-signing-secret-of-more-than-32-bytes';
export const CREDENTIALS = JSON.stringify({ weather: KEY, other: `${KEY}!`, short: 'a-short-token' });

export const person = (id, fields = {}) => ({ id, roles: [], scopes: [], attributes: {}, ...fields });

export const refusal = (status, code, words = '') => ({
  status,
  body: { code, message: expect.stringContaining(words) },
});

/** `context` and `route` are on a second connection to the store, as another process would be. */
export async function openRegistry({ env = {}, agents = [] } = {}) {
  const studio = await openStudio({
    agents,
    env: { OUTBOUND_ALLOW: 'loopback', A2A_AUTH_CREDENTIALS_JSON: CREDENTIALS, ...env },
  });
  const settings = readSettings(studio.env);
  const catalog = new AppCatalog(studioApp({ agents }), settings.providers, settings.limits);
  const { context, close } = await openStorage(settings, catalog);
  onTestFinished(close);

  /** The route, or the refusal's code. */
  async function route(request) {
    const found = await routeFor(context, { principal: person('ada'), sourceAgent: 'clerk', ...request });
    return found.ok ? found.value : found.refusal.code;
  }
  const [root, ada] = [await studio.as('root', { roles: ['admin'] }), await studio.as('ada')];
  return { ...studio, context, route, root, ada };
}

export const addFrom = (who, peer, agent_code, fields = {}) =>
  who.post('/api/agents/from-card', { card_url: peer.url, agent_code, ...fields });
