import { listener } from '../harness/listener.ts';

export const cardAt = (url, fields = {}) => ({
  name: 'Weather Desk',
  description: 'Knows the weather.',
  version: '2.1',
  supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  skills: [{ id: 'forecast', name: 'Forecast', description: 'For a town.', tags: [] }],
  ...fields,
});

/** Serves `card`, which a test may replace: a number is a status, and text is sent as it is. */
export async function cardServer(fields) {
  const peer = await listener((_request, res) => {
    const { card } = peer;
    if (typeof card === 'number') res.writeHead(card).end();
    else res.end(typeof card === 'string' ? card : JSON.stringify(card));
  });
  return Object.assign(peer, { card: cardAt(peer.url, fields) });
}
