import { z } from 'zod';
import { ServerCode } from '../../../aggregates/mcp-server/code.ts';
import type { Draft } from '../../../aggregates/mcp-server/decide.ts';
import { MAX_TOOL_NAME_LENGTH } from '../../../aggregates/mcp-server/tools.ts';
import { MAX_GRANTS } from '../../../aggregates/principal.ts';
import { ProfileBody } from '../agents/requests.ts';
import { unsetOr } from '../unset.ts';

const MAX_MARKS_BYTES = 256 * 1024;

export const ServerParams = z.object({ code: z.string() });

export const OwnerQuery = z.strictObject({
  owner_user_id: z.string().optional().describe('For an admin, where several owners have a server of this code.'),
  tenant: z.string().optional(),
});

const ToolMarks = z.strictObject({
  read_only: z.boolean().default(false),
  idempotent: z.boolean().default(false),
  approval: z.boolean().default(false),
  scopes: z
    .array(z.string().regex(/^\S{1,255}$/, 'must be one scope, with no spaces'))
    .max(MAX_GRANTS)
    .default([]),
});

const fields = {
  ...ProfileBody.shape,
  transport: unsetOr(z.literal('streamable_http', 'must be streamable_http: a command can be named only in code')),
  endpoint: z.string('must be a URL: a command can be named only in code').trim(),
  auth_type: unsetOr(z.enum(['none', 'bearer'])),
  credential_ref: unsetOr(z.string().regex(/^[\w.:/@-]{1,128}$/, 'must be the name of a credential, not its secret')),
  tools: unsetOr(
    z
      .record(z.string().min(1).max(MAX_TOOL_NAME_LENGTH), ToolMarks)
      .refine(
        (marks) => Buffer.byteLength(JSON.stringify(marks)) <= MAX_MARKS_BYTES,
        'must be at most 256 KiB of JSON',
      ),
  ).describe('The tools that may be used, with their marks. "*" stands for every other. By default, all.'),
};

export const ServerBody = z
  .strictObject({ ...fields, server_code: unsetOr(z.string()) })
  .refine(
    ({ auth_type, credential_ref }) => !auth_type || (auth_type === 'bearer') === (credential_ref !== undefined),
    {
      path: ['credential_ref'],
      error: 'is required with the auth_type bearer, and does not go with none',
    },
  );

export const NewServerBody = ServerBody.safeExtend({ server_code: ServerCode });

export function draftOf({ name, description, endpoint, credential_ref, tools }: z.infer<typeof ServerBody>): Draft {
  const marked = Object.entries(tools ?? {}).map(([tool, { read_only, ...rest }]) => [
    tool,
    { readOnly: read_only, ...rest },
  ]);
  const marks = tools && Object.fromEntries(marked);
  return { endpoint, credentialRef: credential_ref, details: { name, description, marks } };
}
