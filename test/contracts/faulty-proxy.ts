import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A TCP proxy on loopback, for the length of the test, that fails as a network does. */
export async function faultyProxy(host, port) {
  const sockets = new Set();
  let [isRefusing, isSwallowing] = [false, false];

  const server = createServer({ noDelay: true }, (client) => {
    if (isRefusing) return client.resetAndDestroy();
    const upstream = connect({ host, port: Number(port), noDelay: true });
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(socket);
      socket.on('error', () => {});
      socket.on('close', () => {
        sockets.delete(socket);
        other.destroySoon();
      });
    }
    client.pipe(upstream);
    let hasLostBytes = false;
    upstream.on('data', (bytes) => {
      hasLostBytes ||= isSwallowing;
      if (!hasLostBytes) client.write(bytes);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function dropAll() {
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => {
    server.close();
    dropAll();
  });

  return {
    port: server.address().port,
    /** Cuts every connection that is open. */
    dropAll,
    /** While on, each new connection is reset. Those that are open go on. */
    refuse(on) {
      isRefusing = on;
    },
    /** While on, requests arrive and their answers do not. A connection that has lost an answer stays silent for good. */
    swallowAnswers(on) {
      isSwallowing = on;
    },
  };
}

/** The same URL, by way of a new proxy. */
export async function behindProxy(url) {
  const { hostname, port, protocol } = new URL(url);
  const usualPort = { 'postgres:': 5432, 'postgresql:': 5432, 'esdb:': 2113 }[protocol] ?? 3306;
  const proxy = await faultyProxy(hostname, port || usualPort);
  return { ...proxy, url: Object.assign(new URL(url), { host: `127.0.0.1:${proxy.port}` }).href };
}
