import { randomUUID } from 'node:crypto';
import { startEsdbDouble } from './double.ts';

/** Names an empty store: on the server at TEST_ESDB_URL, where it stays behind, or else on a new double. */
export async function newEsdbUrl() {
  const url = process.env.TEST_ESDB_URL || (await startEsdbDouble()).url;
  return `${url}${url.includes('?') ? '&' : '?'}streamPrefix=test_${randomUUID().replaceAll('-', '')}`;
}
