import { z } from 'zod';
import type { Sender } from '../../../aggregates/agent/decide.ts';
import type { JsonObject } from '../../../aggregates/json.ts';
import type { Principal } from '../../../aggregates/principal.ts';
import { NewAgentCode } from '../../../commands/agents/manage.ts';

/** It fits an integer column in every database. */
const MAX_VERSION = 2 ** 31 - 1;
const MAX_DEFINITION_BYTES = 1024 * 1024;

export const Version = z.int().min(0).max(MAX_VERSION);

/** In a path or a query. */
export const VersionText = z
  .string()
  .regex(/^\d{1,10}$/, 'must be a whole number')
  .transform(Number)
  .pipe(Version);

export const AgentParams = z.object({ agent_code: z.string() });
export const WorkflowParams = AgentParams.extend({ version: VersionText });

type Request = { caller: Principal; traceId: string; params: z.infer<typeof AgentParams> };

export const senderOf = ({ caller, traceId, params }: Request): Sender => ({
  agentCode: params.agent_code,
  by: caller,
  traceId,
});

export const ProfileBody = z.object({
  name: z.string().trim().min(1).max(128),
  description: z
    .string()
    .trim()
    .max(4000)
    .nullish()
    .transform((text) => text ?? ''),
});

export const NewAgentBody = ProfileBody.extend({ agent_code: NewAgentCode });

// It is not copied, so that the compiler sees each key as it was sent.
const Definition = z
  .custom<JsonObject>((sent) => typeof sent === 'object' && sent !== null && !Array.isArray(sent), {
    error: 'must be an object with entry_node and nodes',
  })
  .refine((sent) => Buffer.byteLength(JSON.stringify(sent)) <= MAX_DEFINITION_BYTES, 'must be at most 1 MiB of JSON')
  .describe('The graph: entry_node, nodes and edges.');

export const WorkflowBody = z.object({ definition: Definition });
export const NewWorkflowBody = WorkflowBody.extend({ version: Version.min(1) });

export const ActivationQuery = z.strictObject({
  checksum: z.string().max(64).optional().describe('Activates the version only if this is still its checksum.'),
});
