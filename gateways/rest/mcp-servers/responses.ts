import { z } from 'zod';
import type { StoredMarks } from '../../../aggregates/mcp-server/events.ts';
import type { McpServer } from '../../../aggregates/mcp-server/state.ts';
import { marksOf } from '../../../aggregates/mcp-server/tools.ts';

const Marks = z.object({
  read_only: z.boolean(),
  idempotent: z.boolean(),
  approval: z.boolean(),
  scopes: z.array(z.string()),
});

const times = { created_at: z.iso.datetime(), updated_at: z.iso.datetime() };

export const Server = z
  .object({
    server_code: z.string(),
    name: z.string(),
    description: z.string(),
    transport: z.literal('streamable_http'),
    endpoint: z.string(),
    auth_type: z.enum(['none', 'bearer']),
    credential_ref: z.string().nullable(),
    tools: z.record(z.string(), Marks).nullable(),
    owner_user_id: z.string(),
    tenant: z.string().nullable(),
    status: z.enum(['inactive', 'active', 'unhealthy']),
    config_version: z.int(),
    last_error: z.string().nullable(),
    last_healthy_at: z.iso.datetime().nullable(),
    ...times,
  })
  .meta({ id: 'McpServer' });

export const Tool = z
  .object({
    tool_name: z.string(),
    description: z.string(),
    input_schema: z.looseObject({}),
    output_schema: z.looseObject({}).nullable(),
    allowed: z.boolean(),
    ...Marks.shape,
    ...times,
  })
  .meta({ id: 'McpTool' });

const marksView = (marks: Partial<StoredMarks> = {}): z.infer<typeof Marks> => ({
  read_only: marks.readOnly ?? false,
  idempotent: marks.idempotent ?? false,
  approval: marks.approval ?? false,
  scopes: marks.scopes ?? [],
});

export function serverView({ details, connection, owner, ...server }: McpServer): z.infer<typeof Server> {
  const marks = details.marks && Object.entries(details.marks).map(([name, each]) => [name, marksView(each)]);
  return {
    server_code: server.code,
    name: details.name,
    description: details.description,
    transport: 'streamable_http',
    endpoint: connection.endpoint,
    auth_type: connection.credentialRef === undefined ? 'none' : 'bearer',
    credential_ref: connection.credentialRef ?? null,
    tools: marks ? Object.fromEntries(marks) : null,
    owner_user_id: owner.id,
    tenant: owner.tenant ?? null,
    status: server.status === 'new' ? 'inactive' : server.status,
    config_version: server.configVersion,
    last_error: server.lastError ?? null,
    last_healthy_at: server.lastHealthyAt ?? null,
    created_at: server.createdAt,
    updated_at: server.updatedAt,
  };
}

export const toolViews = ({
  tools,
  details,
  updatedAt,
  toolsListedAt = updatedAt,
}: McpServer): z.infer<typeof Tool>[] =>
  tools.map(({ name, description, inputSchema, outputSchema }) => {
    const marks = marksOf(details.marks, name);
    return {
      tool_name: name,
      description,
      input_schema: inputSchema,
      output_schema: outputSchema ?? null,
      allowed: marks !== undefined,
      ...marksView(marks),
      created_at: toolsListedAt,
      updated_at: updatedAt,
    };
  });
