import { z } from 'zod';
import type { CapabilityDraft } from '../../../aggregates/agent/capabilities.ts';
import type { EndpointDraft } from '../../../aggregates/agent/endpoints.ts';
import { AUTH_TYPES, type AuthType, CAPABILITY_TYPES } from '../../../aggregates/agent/events.ts';
import { Code } from '../../../aggregates/identifiers.ts';
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan, parseJson } from '../../../aggregates/json.ts';
import { schemaProblem } from '../../../aggregates/json-schema.ts';
import { NewAgentCode } from '../../../commands/agents/manage.ts';
import { unsetOr } from '../unset.ts';
import { AgentParams, ProfileBody } from './requests.ts';

const MAX_OBJECT_BYTES = 64 * 1024;
const MAX_OBJECT_DEPTH = 32;
const SECRET_KEY = /(secret|token|password|passwd|apikey|privatekey|accesskey|authorization|credentials?)$/;

export const AssetParams = AgentParams.extend({ code: Code });

const SmallObject = z
  .custom<JsonObject>(isJsonObject, { error: 'must be a JSON object', abort: true })
  .refine((sent) => !nestsDeeperThan(sent, MAX_OBJECT_DEPTH), {
    error: `must nest at most ${MAX_OBJECT_DEPTH} deep`,
    abort: true,
  })
  .refine((sent) => Buffer.byteLength(JSON.stringify(sent)) <= MAX_OBJECT_BYTES, {
    error: 'must be at most 64 KiB of JSON',
    abort: true,
  });

const JsonSchema = SmallObject.superRefine((schema, context) => {
  const problem = schemaProblem(schema);
  if (problem !== undefined) context.addIssue(`is not a usable JSON Schema: ${problem}`);
});

const namesSecret = (value: Json): boolean =>
  typeof value === 'object' &&
  value !== null &&
  Object.entries(value).some(
    ([key, inner]) => SECRET_KEY.test(key.toLowerCase().replace(/[^a-z]/g, '')) || namesSecret(inner),
  );

const Config = SmallObject.refine(
  (config) => !namesSecret(config),
  'must hold no secret, token, password or key: name one with credential_ref',
);

/** GoAI sends these as text that holds JSON. */
const asText = (schema: z.ZodType<JsonObject>): z.ZodType<JsonObject | undefined> =>
  unsetOr(
    z
      .string()
      .transform((text): unknown => parseJson(text))
      .pipe(schema),
  );

export const CapabilityBody = ProfileBody.extend({
  capability_type: z.enum(CAPABILITY_TYPES),
  version: z
    .union([z.string().trim().min(1).max(64), z.int().transform(String)], 'must be text of 1 to 64 characters')
    .describe("Of the type workflow: the number of an active version of the agent's."),
  workflow_id: unsetOr(z.string().max(64)),
  input_schema: unsetOr(JsonSchema),
  output_schema: unsetOr(JsonSchema),
  config: unsetOr(Config),
  input_schema_json: asText(JsonSchema),
  output_schema_json: asText(JsonSchema),
  config_json: asText(Config),
  status: unsetOr(z.enum(['active', 'inactive'])),
});

export const NewCapabilityBody = CapabilityBody.extend({ capability_code: Code });

export const capabilityDraft = (code: string, body: z.infer<typeof CapabilityBody>): CapabilityDraft => ({
  code,
  kind: body.capability_type,
  status: body.status ?? 'active',
  workflowId: body.workflow_id,
  content: {
    name: body.name,
    description: body.description,
    version: body.version,
    inputSchema: body.input_schema ?? body.input_schema_json,
    outputSchema: body.output_schema ?? body.output_schema_json,
    config: body.config ?? body.config_json,
  },
});

const identity = {
  auth_type: unsetOr(z.enum(AUTH_TYPES)),
  credential_ref: unsetOr(z.string().regex(/^[\w.:/@-]{1,128}$/, 'must be the name of a credential, not its secret')),
  trusted: z.boolean().default(false),
};

type Identity = { auth_type?: AuthType; credential_ref?: string; trusted: boolean };

function checkIdentity({ auth_type, credential_ref, trusted }: Identity, context: z.RefinementCtx): void {
  const problem = (message: string): void => context.addIssue({ code: 'custom', path: ['credential_ref'], message });
  if (credential_ref !== undefined && auth_type === 'none') problem('does not go with the auth_type none');
  if (credential_ref === undefined && (trusted || (auth_type ?? 'none') !== 'none')) {
    problem('is required with trusted, and with any auth_type but none');
  }
}

export const EndpointBody = z
  .object({
    protocol: unsetOr(z.literal('a2a')),
    transport: unsetOr(z.enum(['http', 'https'])),
    address: z.string().trim().describe("The agent's URL, or that of its card."),
    ...identity,
    config: unsetOr(Config),
    config_json: asText(Config),
  })
  .superRefine(checkIdentity)
  .refine(({ transport, address }) => !transport || address.toLowerCase().startsWith(`${transport}:`), {
    path: ['transport'],
    error: "must be the address's scheme",
  });

export const NewEndpointBody = EndpointBody.safeExtend({ endpoint_code: Code });

export const endpointDraft = (code: string, body: z.infer<typeof EndpointBody>): EndpointDraft => ({
  code,
  address: body.address,
  authType: body.auth_type ?? (body.credential_ref === undefined ? 'none' : 'goai_hmac_sha256'),
  credentialRef: body.credential_ref,
  trusted: body.trusted,
  config: body.config ?? body.config_json,
});

export const CardBody = z
  .strictObject({
    card_url: z.string().trim().describe("The URL of the agent's card, or the agent's own."),
    agent_code: unsetOr(NewAgentCode),
    ...identity,
  })
  .superRefine(checkIdentity);
