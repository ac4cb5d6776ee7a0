import type { Request, RequestHandler } from 'express';
import { digest } from '../../aggregates/digest.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { PublishedAgent, Skill } from '../../commands/agents/published.ts';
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

function inputModesOf({ inputSchema, workflowVersion }: Skill): string[] {
  if (!inputSchema) return ['text/plain', ...FILE_TYPES];
  return workflowVersion === undefined || inputSchema.type === 'string' ? TEXT_AND_DATA : ['application/json'];
}

const outputModesOf = ({ outputSchema }: Skill): string[] =>
  outputSchema?.type === 'object' ? ['application/json'] : TEXT_AND_DATA;

const bySchemes = <Value>(describe: (scheme: string) => Value): Record<string, Value> =>
  Object.fromEntries(Object.entries(SCHEMES).map(([name, scheme]) => [name, describe(scheme)]));

/** It is public, so it says nothing of instructions, tools or models. `scopes` are for the extended card. */
export function cardOf(
  { agentCode, name, description, version, skills }: PublishedAgent,
  url: string,
  scopes: string[] = [],
) {
  const capabilities = Object.fromEntries(
    skills.map(({ code, version, inputSchema, outputSchema }) => [code, { version, inputSchema, outputSchema }]),
  );
  const extension = {
    uri: EXTENSION,
    description: 'Where a task comes from, what it asks, and who answered.',
    required: false,
    params: { agentCode, capabilities },
  };
  return {
    name,
    // A2A requires a description, and an empty one counts as none.
    description: description || name,
    version,
    supportedInterfaces: interfacesAt(url),
    capabilities: { ...CAPABILITIES, extensions: [extension] },
    securitySchemes: bySchemes((scheme) => ({ httpAuthSecurityScheme: { scheme } })),
    securityRequirements: Object.keys(SCHEMES).map((name) => ({ schemes: { [name]: { list: scopes } } })),
    defaultInputModes: [...new Set(skills.flatMap(inputModesOf))],
    defaultOutputModes: [...new Set(skills.flatMap(outputModesOf))],
    skills: skills.map((skill) => ({
      id: skill.code,
      name: skill.name,
      description: skill.description || skill.name,
      tags: [skill.code],
      inputModes: inputModesOf(skill),
      outputModes: outputModesOf(skill),
    })),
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
  ({ context, authenticate, hostLogsIn }: Dependencies): RequestHandler =>
  async (req, res) => {
    const agentCode = String(req.params.agent_code);
    const forAnyone = await findPublished(context, agentCode);
    // Who asks matters only for a tenant's own agent, which nobody outside the tenant may know of.
    const reader = !forAnyone.ok && (hostLogsIn || req.headers.authorization) ? await authenticate(req) : undefined;
    const agent = reader?.ok ? await findPublished(context, agentCode, reader.value) : forAnyone;
    if (!agent.ok) return refuse(res, agent.refusal);
    const url = agentUrlOf(req);
    const card = cardOf(agent.value, url);
    const body = versionOf(req) === LEGACY_VERSION ? withLegacyFields(card, url) : card;
    // Private, because the URLs in it come from the request.
    res.set({ 'Cache-Control': `private, max-age=${CACHE_SECONDS}`, ETag: `"${digest(body)}"` });
    res.vary(`A2A-Version, Authorization${hostLogsIn ? ', Cookie' : ''}`).json(body);
  };
