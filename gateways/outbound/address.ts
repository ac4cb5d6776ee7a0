import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** `reserved` is whatever else no public server has: multicast, documentation ranges, tunnels and the unassigned. */
export type AddressKind = 'public' | 'private' | 'loopback' | 'link-local' | 'reserved';

export const ALLOWABLE_KINDS: readonly string[] = ['private', 'loopback', 'link-local'] satisfies AddressKind[];

const KIND_OF_RANGE: Record<string, AddressKind> = {
  unicast: 'public',
  private: 'private',
  carrierGradeNat: 'private',
  uniqueLocal: 'private',
  deprecatedSiteLocal: 'private',
  loopback: 'loopback',
  linkLocal: 'link-local',
};

/** IPv4-mapped and NAT64 addresses lead to the IPv4 address in their last four bytes. */
const CARRIERS = ['::ffff:0:0/96', '64:ff9b::/96'].map((range) => ipaddr.IPv6.parseCIDR(range));
const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');

function destinationOf(text: string): Address | undefined {
  // The zone names an interface, and is no part of the address.
  const address = isIP(text) === 0 ? undefined : ipaddr.parse(text.replace(/%.*/, ''));
  const isCarrier = address instanceof ipaddr.IPv6 && CARRIERS.some((range) => address.match(range));
  return isCarrier ? ipaddr.fromByteArray(address.toByteArray().slice(-4)) : address;
}

/** Text that is no IP address is `reserved`. */
export function classifyAddress(text: string): AddressKind {
  const address = destinationOf(text);
  const kind = (address && KIND_OF_RANGE[address.range()]) ?? 'reserved';
  return kind === 'public' && address instanceof ipaddr.IPv6 && !address.match(GLOBAL_IPV6) ? 'reserved' : kind;
}

/** Whether the text names a kind, one address or a CIDR range. */
export const isAllowance = (text: string): boolean =>
  ALLOWABLE_KINDS.includes(text) || (isIP(text.split('/')[0] ?? '') !== 0 && ipaddr.isValidCIDR(asRange(text)));

const asRange = (text: string): string => (text.includes('/') ? text : `${text}/${isIP(text) === 4 ? 32 : 128}`);

/** Gives a test of whether an address is public, or covered by one of the allowances. */
export function reachOf(allowances: readonly string[]): (address: string) => boolean {
  const ranges = allowances
    .filter((text) => !ALLOWABLE_KINDS.includes(text))
    .map((text) => ipaddr.parseCIDR(asRange(text)));
  return (text) => {
    const [kind, address] = [classifyAddress(text), destinationOf(text)];
    if (kind === 'public' || allowances.includes(kind)) return true;
    return ranges.some((range) => address?.kind() === range[0].kind() && address.match(range));
  };
}
