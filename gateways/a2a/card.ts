import type { Request, RequestHandler } from 'express';
import type { Definition } from '../../aggregates/definition/definition.ts';
import { isAgent } from '../../aggregates/definition/graph.ts';
import { digest } from '../../aggregates/digest.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { CatalogEntry } from '../../commands/ports.ts';
import { findPublished } from '../../commands/tasks/published.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { refuse } from '../http/envelope.ts';
import { HMAC_SCHEME } from '../identity/hmac.ts';
import { EXTENSION } from './extension.ts';
import { LEGACY_VERSION, VERSIONS, versionOf } from './version.ts';

const CACHE_SECONDS = 60;
const BINDINGS = ['JSONRPC', 'HTTP+JSON'];
const SCHEMES = { bearer: 'Bearer', goaiHMACSHA256: HMAC_SCHEME };

export const CAPABILITIES = { streaming: true, pushNotifications: true, extendedAgentCard: true };

const TEXT_AND_DATA = ['text/plain', 'application/json'];
export const FILE_TYPES = ['text/*', 'application/json', 'application/pdf', 'image/*', 'audio/*', 'video/*'];

export const interfacesAt = (url: string): JsonObject[] =>
  VERSIONS.flatMap((protocolVersion) => BINDINGS.map((protocolBinding) => ({ url, protocolBinding, protocolVersion })));

const outputSchemaOf = (definition: Definition): JsonObject | undefined => {
  const config = isAgent(definition) ? definition.graph.nodes[0]?.config : undefined;
  return config && 'outputSchema' in config ? config.outputSchema : undefined;
};

function outputModesOf(definition: Definition): string[] {
  if (!isAgent(definition)) return TEXT_AND_DATA;
  return [outputSchemaOf(definition) ? 'application/json' : 'text/plain'];
}

const bySchemes = <Value>(describe: (scheme: string) => Value): Record<string, Value> =>
  Object.fromEntries(Object.entries(SCHEMES).map(([name, scheme]) => [name, describe(scheme)]));

/** It is public, so it says nothing of instructions, tools or models. `scopes` are for the extended card. */
export function cardOf({ definition, checksum, workflowVersion }: CatalogEntry, url: string, scopes: string[] = []) {
  const { agentCode, inputSchema } = definition;
  const kind = isAgent(definition) ? 'agent' : 'flow';
  const description = definition.description || `The ${kind} ${agentCode}.`;
  const version = workflowVersion === undefined ? checksum.slice(0, 12) : String(workflowVersion);
  const capabilities = { [agentCode]: { version, inputSchema, outputSchema: outputSchemaOf(definition) } };
  const extension = {
    uri: EXTENSION,
    description: 'Where a task comes from, what it asks, and who answered.',
    required: false,
    params: { agentCode, capabilities },
  };
  return {
    name: agentCode,
    description,
    version,
    supportedInterfaces: interfacesAt(url),
    capabilities: { ...CAPABILITIES, extensions: [extension] },
    securitySchemes: bySchemes((scheme) => ({ httpAuthSecurityScheme: { scheme } })),
    securityRequirements: Object.keys(SCHEMES).map((name) => ({ schemes: { [name]: { list: scopes } } })),
    defaultInputModes: inputSchema ? TEXT_AND_DATA : ['text/plain', ...FILE_TYPES],
    defaultOutputModes: outputModesOf(definition),
    skills: [{ id: agentCode, name: agentCode, description, tags: [kind] }],
  };
}

/** Many 1.0 clients name no version when they ask for a card, so this one has the fields of both. */
const withLegacyFields = (card: ReturnType<typeof cardOf>, url: string): object => ({
  ...card,
  protocolVersion: LEGACY_VERSION,
  url,
  preferredTransport: BINDINGS[0],
  additionalInterfaces: BINDINGS.map((transport) => ({ url, transport })),
  securitySchemes: bySchemes((scheme) => ({ type: 'http', scheme, httpAuthSecurityScheme: { scheme } })),
  security: Object.keys(SCHEMES).map((name) => ({ [name]: [] })),
  supportsAuthenticatedExtendedCard: CAPABILITIES.extendedAgentCard,
});

/** As the client reached it, so it holds behind a proxy and under any prefix. */
export const agentUrlOf = (req: Request): string => `${req.protocol}://${req.host}${req.baseUrl}`;

export const serveCard =
  ({ context, authenticate }: Dependencies): RequestHandler =>
  async (req, res) => {
    // A token matters only for a tenant's own agent, which nobody outside the tenant may know of.
    const reader = req.headers.authorization === undefined ? undefined : await authenticate(req);
    const agent = await findPublished(context, String(req.params.agent_code), reader?.ok ? reader.value : undefined);
    if (!agent.ok) return refuse(res, agent.refusal);
    const url = agentUrlOf(req);
    const card = cardOf(agent.value, url);
    const body = versionOf(req) === LEGACY_VERSION ? withLegacyFields(card, url) : card;
    // Private, because the URLs in it come from the request.
    res.set({ 'Cache-Control': `private, max-age=${CACHE_SECONDS}`, ETag: `"${digest(body)}"` });
    res.vary('A2A-Version').json(body);
  };
