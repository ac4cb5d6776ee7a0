import { z } from 'zod';
import { MAX_CAPABILITIES } from '../../aggregates/agent/capabilities.ts';
import { Code } from '../../aggregates/identifiers.ts';
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan, parseJson } from '../../aggregates/json.ts';
import { schemaProblem } from '../../aggregates/json-schema.ts';
import { describeProblems, ok, problemsOf, type Refused, type Result, refused } from '../../aggregates/refusal.ts';
import type { Card, CardSkill } from '../../commands/agents/outside.ts';
import { HMAC_SCHEME } from '../identity/hmac.ts';

const EXTENSION = 'https://goai.dev/extensions/delegation/v1';
const BINDINGS = ['JSONRPC', 'HTTP+JSON'];
const MAX_DEPTH = 64;
const MAX_SCHEMA_CHARACTERS = 64 * 1024;

const listOf = <Item extends z.ZodType>(item: Item, max = MAX_CAPABILITIES) =>
  z
    .array(item)
    .max(max)
    .nullish()
    .transform((items) => items ?? []);

const cutTo = (length: number) =>
  z
    .string()
    .nullish()
    .transform((text) => (text ?? '').trim().slice(0, length));

const Interface = z.object({ url: z.string(), protocolBinding: z.string().nullish(), transport: z.string().nullish() });

/** `url`, `preferredTransport` and `additionalInterfaces` are version 0.3's. */
const Sent = z.object({
  name: cutTo(128).pipe(z.string().min(1, 'is required')),
  description: cutTo(4000),
  version: cutTo(64),
  supportedInterfaces: listOf(Interface),
  url: z.string().nullish(),
  preferredTransport: z.string().nullish(),
  additionalInterfaces: listOf(Interface),
  skills: listOf(z.object({ id: z.string(), name: cutTo(128), description: cutTo(4000) })),
  capabilities: z
    .object({ extensions: listOf(z.object({ uri: z.string().nullish(), params: z.custom<Json>().optional() })) })
    .nullish(),
  securitySchemes: z.record(z.string(), z.custom<Json>()).nullish(),
});

export const unhealthy = (message: string): Refused => refused('ENDPOINT_HEALTH_CHECK_FAILED', message);

const at = (value: Json | undefined, key: string): Json | undefined =>
  isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;

/** One that cannot be used here is left for the peer to enforce. */
const usable = (schema: Json | undefined): JsonObject | undefined =>
  isJsonObject(schema) && JSON.stringify(schema).length <= MAX_SCHEMA_CHARACTERS && !schemaProblem(schema)
    ? schema
    : undefined;

function contractOf(params: Json | undefined, id: string): Partial<CardSkill> {
  const contract = at(at(params, 'capabilities'), id);
  return {
    version: z.string().min(1).max(64).safeParse(at(contract, 'version')).data,
    inputSchema: usable(at(contract, 'inputSchema')),
    outputSchema: usable(at(contract, 'outputSchema')),
  };
}

/** A card of version 1.0 or 0.3. It must lead back to `origin`, since that is where a credential may be sent. */
export function cardOf(text: string, origin: string): Result<Card> {
  const json = parseJson(text);
  if (!isJsonObject(json) || nestsDeeperThan(json, MAX_DEPTH)) return unhealthy('The card is not a JSON object.');
  const { data: card, error } = Sent.safeParse(json);
  if (error) return unhealthy(`That is not an agent card: ${describeProblems(problemsOf(error))}.`);
  const legacy = { url: card.url ?? '', transport: card.preferredTransport ?? 'JSONRPC' };
  const interfaces: z.infer<typeof Interface>[] = [...card.supportedInterfaces, legacy, ...card.additionalInterfaces];
  const isReachable = interfaces.some(
    ({ url, protocolBinding, transport }) =>
      BINDINGS.includes((protocolBinding ?? transport ?? '').toUpperCase()) &&
      URL.canParse(url) &&
      new URL(url).origin === origin,
  );
  if (!isReachable) return unhealthy(`The card offers no JSONRPC or HTTP+JSON interface at ${origin}.`);

  const params = card.capabilities?.extensions.find(({ uri }) => uri === EXTENSION)?.params;
  const schemes = Object.values(card.securitySchemes ?? {}).map((each) =>
    at(at(each, 'httpAuthSecurityScheme') ?? each, 'scheme'),
  );
  return ok({
    name: card.name,
    description: card.description,
    version: card.version || '1',
    agentCode: Code.safeParse(at(params, 'agentCode')).data,
    signs: schemes.some((scheme) => typeof scheme === 'string' && scheme.toLowerCase() === HMAC_SCHEME.toLowerCase()),
    skills: card.skills.map((skill) => ({ ...skill, name: skill.name || card.name, ...contractOf(params, skill.id) })),
  });
}
