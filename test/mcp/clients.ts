import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';

export const bearer = (token) => ({ requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} } });

/** The 1.x client. With `elicit` it can ask its user. */
export async function connect(transport, elicit = undefined) {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: elicit ? { elicitation: {} } : {} });
  if (elicit) client.setRequestHandler(ElicitRequestSchema, ({ params }) => elicit(params));
  await client.connect(transport);
  onTestFinished(() => client.close());
  // Only after a list does it hold results to their schemas.
  const { tools } = await client.listTools();
  const call = (name, input = {}, options = undefined) =>
    client.callTool({ name, arguments: input }, undefined, options);
  return { client, transport, tools, call };
}

export const overHttp = (url, token, elicit = undefined) =>
  connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), bearer(token)), elicit);

export const factsOf = (result) => result._meta['refold/run'];
export const textOf = (result) => result.content[0].text;
