import { isInstalled, SERVER_KINDS, startDatabaseServer } from './database-server.ts';

/** Gives the whole run one server of each kind: the one that TEST_<KIND>_URL names, or else a throwaway. */
export default async function setup({ provide }) {
  const [urls, started] = [{}, []];
  const variableOf = (kind) => `TEST_${kind.toUpperCase()}_URL`;
  const unavailable = SERVER_KINDS.filter((kind) => !isInstalled(kind));
  if (process.env.TEST_REQUIRE_SERVERS && unavailable.length > 0) {
    throw new Error(`No test may be skipped, but these servers are not installed: ${unavailable.join(', ')}.`);
  }
  await Promise.all(
    SERVER_KINDS.map(async (kind) => {
      urls[kind] = process.env[variableOf(kind)];
      if (urls[kind]) return;
      if (unavailable.includes(kind)) {
        return console.warn(
          `The tests on ${kind} are skipped: it is not installed, and ${variableOf(kind)} is not set.`,
        );
      }
      const server = await startDatabaseServer(kind, { durable: false });
      started.push(server);
      urls[kind] = server.url;
    }),
  );
  provide('serverUrls', urls);
  return () => Promise.all(started.map((server) => server.remove()));
}
