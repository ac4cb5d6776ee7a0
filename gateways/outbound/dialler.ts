import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import type { Dispatcher } from 'undici';
import { OutboundFailure } from './failure.ts';

/** It does not say which address a name has: that would map the network for whoever asks. */
export const OUT_OF_REACH = 'is not a public address. To allow it, set OUTBOUND_ALLOW';

const outOfReach = (host: string): OutboundFailure => new OutboundFailure('forbidden', `${host} ${OUT_OF_REACH}.`);

/** The socket gets only addresses that passed, so a name cannot answer the check one way and the dial another. */
const lookupWithin =
  (mayReach: (address: string) => boolean): LookupFunction =>
  (host, options, done) =>
    lookup(host, { ...options, all: true }, (error, found) => {
      const allowed = error ? [] : found.filter(({ address }) => mayReach(address));
      const [first] = allowed;
      if (!first) done(error ?? outOfReach(host), []);
      else if (options.all) done(null, allowed);
      else done(null, first.address, first.family);
    });

/** A pool of connections, each to an address that `mayReach` accepts. */
export async function openDialler(mayReach: (address: string) => boolean): Promise<Dispatcher> {
  const { Agent, buildConnector } = await import('undici');
  const connect = buildConnector({ lookup: lookupWithin(mayReach) });
  return new Agent({
    // Each call has a deadline of its own.
    headersTimeout: 0,
    bodyTimeout: 0,
    // An address is dialled without a lookup.
    connect: (target, done) =>
      isIP(target.hostname) !== 0 && !mayReach(target.hostname)
        ? done(outOfReach(target.hostname), null)
        : connect(target, done),
  });
}
