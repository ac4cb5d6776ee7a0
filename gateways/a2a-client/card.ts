import { z } from 'zod';
import { parseJson } from '../../aggregates/json.ts';
import { EXTENSION } from '../a2a/extension.ts';
import { HMAC_SCHEME } from '../identity/hmac.ts';
import type { Channel } from '../outbound/outbound.ts';
import { failureOfCall, failureOfStatus, PeerFailure } from './failure.ts';

export type Interface = { url: string; binding: 'JSONRPC' | 'HTTP+JSON'; version: '1.0' | '0.3'; tenant?: string };

/** What a card says about how to call its agent. */
export type Offer = Interface & { canPush: boolean; canSign: boolean; hasExtension: boolean; takesJson: boolean };

const CARD_PATH = '/.well-known/agent-card.json';
const MAX_CARD_BYTES = 1024 * 1024;

const Text = z.string().nullish();
const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((list) => list ?? []);

/** Both versions' cards, as far as a call needs them, so that a flaw in another field does not stop one. */
const Card = z.object({
  supportedInterfaces: listOf(z.object({ url: Text, protocolBinding: Text, protocolVersion: Text, tenant: Text })),
  url: Text,
  preferredTransport: Text,
  protocolVersion: Text,
  additionalInterfaces: listOf(z.object({ url: Text, transport: Text })),
  capabilities: z
    .object({ pushNotifications: z.boolean().nullish(), extensions: listOf(z.object({ uri: Text })) })
    .nullish(),
  securitySchemes: z.record(z.string(), z.unknown()).nullish(),
  defaultInputModes: listOf(z.string()),
  skills: listOf(z.object({ inputModes: listOf(z.string()) })),
});
type Card = z.infer<typeof Card>;

const HmacScheme = z.object({ scheme: z.string().toLowerCase().pipe(z.literal(HMAC_SCHEME.toLowerCase())) });
const Signing = HmacScheme.or(z.object({ httpAuthSecurityScheme: HmacScheme }));

/** A later 1.x is spoken to in 1.0, which it may refuse. A patch number does not count. */
const SPOKEN: [RegExp, Interface['version']][] = [
  [/^1(\.0\b|$)/, '1.0'],
  [/^0\.3\b/, '0.3'],
  [/^1\b/, '1.0'],
];

/** Those that refold can call, by the order of `SPOKEN` and then by the card's. */
function interfacesOf(card: Card): Interface[] {
  const legacy = [{ url: card.url, transport: card.preferredTransport }, ...card.additionalInterfaces].map(
    ({ url, transport }) => ({
      url,
      protocolBinding: transport ?? 'JSONRPC',
      protocolVersion: card.protocolVersion ?? '0.3',
      tenant: undefined,
    }),
  );
  const listed = card.supportedInterfaces.length > 0 ? card.supportedInterfaces : legacy;
  return SPOKEN.flatMap(([named, version]) =>
    listed.flatMap(({ url, protocolBinding, protocolVersion, tenant }): Interface[] => {
      const binding = protocolBinding?.toUpperCase();
      const isSpoken = named.test(protocolVersion || '1') && (binding === 'JSONRPC' || binding === 'HTTP+JSON');
      return isSpoken && url && URL.canParse(url) ? [{ url, binding, version, tenant: tenant || undefined }] : [];
    }),
  );
}

export const isSameOrigin = (one: string, other: string): boolean => new URL(one).origin === new URL(other).origin;

function offerOf(card: Card, address: string): Offer {
  const interfaces = interfacesOf(card);
  const best = interfaces.find(({ url }) => isSameOrigin(url, address)) ?? interfaces[0];
  if (!best) throw new PeerFailure('setup', 'Its card offers neither JSON-RPC nor HTTP+JSON in A2A 1.0 or 0.3.');
  const modes = [...card.defaultInputModes, ...card.skills.flatMap(({ inputModes }) => inputModes)];
  const hasExtension = card.capabilities?.extensions.some(({ uri }) => uri === EXTENSION) === true;
  return {
    ...best,
    canPush: card.capabilities?.pushNotifications === true,
    canSign: Object.values(card.securitySchemes ?? {}).some((scheme) => Signing.safeParse(scheme).success),
    hasExtension,
    takesJson:
      hasExtension || modes.length === 0 || modes.some((mode) => /json|^data$|^(\*|application)\/\*/i.test(mode)),
  };
}

/** The address is that of the card, or the one under which the card is well known. */
export async function discover(channel: Channel, address: string, timeoutMs: number): Promise<Offer> {
  const url = new URL(address).pathname.endsWith('.json') ? address : address + CARD_PATH;
  const headers = { accept: 'application/json', 'a2a-version': '1.0' };
  const response = await channel
    .fetch(url, { headers, timeoutMs, maxBytes: MAX_CARD_BYTES, breaker: address })
    .catch((error: unknown) => {
      const failure = failureOfCall(error);
      if (failure.kind !== 'too_large') throw failure;
      throw new PeerFailure('setup', `Its card is larger than ${MAX_CARD_BYTES} bytes.`);
    });
  if (!response.ok) throw failureOfStatus(response, "its card cannot be read. Check the agent's URL.");
  const { data, error } = Card.safeParse(parseJson(await response.text()));
  if (data) return offerOf(data, address);
  const field = error.issues[0]?.path.join('.');
  throw new PeerFailure('setup', `Its card is not valid: ${field ? `see ${field}` : 'it is not a JSON object'}.`);
}
