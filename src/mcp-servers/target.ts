import type { Target } from '../../gateways/mcp-client/target.ts';
import type { Trust } from '../../gateways/trust.ts';
import { mistake } from '../authoring/check-options.ts';
import type { CodeServer } from '../authoring/mcp-server.ts';
import { type HideSecrets, secretHider } from '../secrets.ts';

/** Other values, such as a folder's path, must stay as they are in results. */
const NAMES_A_SECRET = /key|token|secret|passw|auth|credential|cookie/i;

const secretsAmong = (values: Record<string, string>): string[] =>
  Object.entries(values).flatMap(([name, value]) => (NAMES_A_SECRET.test(name) ? value.replace(/^\w+ /, '') : []));

/** Throws a SetupError for a credential that does not exist. Its name is not shown: it may be the secret itself. */
export function targetOf(server: CodeServer, { outbound, keys }: Trust, hideSecrets: HideSecrets): Target {
  const { name } = server;
  const hiding = (values: Record<string, string>): HideSecrets => {
    const hideOwn = secretHider(secretsAmong(values));
    return (text) => hideOwn(hideSecrets(text));
  };
  if ('command' in server) {
    const { command, args = [], cwd } = server;
    const set = Object.entries(server.env ?? {}).filter((entry): entry is [string, string] => entry[1] !== undefined);
    const env = Object.fromEntries(set);
    return { type: 'stdio', name, command, args: [...args], env, cwd, hide: hiding(env) };
  }
  const { url, credential, type = /\/sse\/?$/.test(new URL(url).pathname) ? 'sse' : 'http' } = server;
  const secret = credential === undefined ? undefined : keys.credential(credential);
  if (secret?.ok === false) {
    throw mistake(`MCP server ${name}`, 'credential must be the name of an entry of A2A_AUTH_CREDENTIALS_JSON');
  }
  const headers = { ...server.headers, ...(secret && { authorization: `Bearer ${secret.value}` }) };
  return { type, name, url, headers, fetch: outbound.trusted.fetch, hide: hiding(headers) };
}
