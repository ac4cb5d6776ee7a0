import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import { checksum } from '../../aggregates/digest.ts';
import { isJsonObject, type Json, type JsonObject, mapStrings, toJson } from '../../aggregates/json.ts';
import { variablesIn } from '../env-text.ts';
import { SetupError } from '../setup-error.ts';
import { mistake } from './check-options.ts';
import { type McpServerOptions, mcpServer, type ServerOptions, type ServerTool } from './mcp-server.ts';
import type { Service } from './tool.ts';
import { readWorkflowFile } from './workflow-file.ts';

const SUBJECT = 'mcpServers';
const VARIABLE = /\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g;

/** Claude Code, Cursor and VS Code each have a spelling for these. */
function expanded(text: string, subject: string): string {
  const known: NodeJS.Dict<string> = {
    ...process.env,
    workspaceFolder: process.cwd(),
    workspaceFolderBasename: basename(process.cwd()),
    userHome: homedir(),
    pathSeparator: sep,
    '/': sep,
  };
  return text.replace(VARIABLE, (_, name: string, fallback?: string) => {
    const value = Object.hasOwn(known, name) ? known[name] || (fallback ?? '') : fallback;
    if (value !== undefined) return value;
    throw mistake(subject, name.startsWith('input:') ? `write a variable in place of ${name}` : `${name} is not set`);
  });
}

/** People type ports and switches without quotes. */
const asText = (value: Json): Json => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value);

const textsOf = (values: Json | undefined): Json | undefined =>
  isJsonObject(values)
    ? Object.fromEntries(
        Object.entries(values).flatMap(([name, value]) => (value === null ? [] : [[name, asText(value)]])),
      )
    : Array.isArray(values)
      ? values.map(asText)
      : (values ?? undefined);

function variablesInFile(path: string, subject: string): JsonObject {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw mistake(subject, `its envFile ${path} is not a file`);
  const variables = variablesIn(readFileSync(path));
  if (!variables) throw mistake(subject, `save its envFile ${path} as UTF-8`);
  return variables;
}

/** Whatever else an entry holds is another client's business, such as which tools it approves by itself. */
function connectionOf(entry: JsonObject, subject: string): JsonObject {
  const { command, args, env, cwd, headers, type = entry.transport ?? entry.transportType } = entry;
  const url = entry.url ?? entry.serverUrl ?? entry.httpUrl;
  const transport = type === undefined ? undefined : String(type).trim().toLowerCase() === 'sse' ? 'sse' : 'http';
  const connection = command
    ? { command, args: textsOf(args), env: textsOf(env), cwd: cwd ?? undefined }
    : { url, type: transport, headers: textsOf(headers) };
  const filled = mapStrings(toJson(connection), (text) => expanded(text, subject)) as JsonObject;
  if (!command || typeof entry.envFile !== 'string') return filled;
  return { ...filled, env: { ...variablesInFile(expanded(entry.envFile, subject), subject), ...Object(filled.env) } };
}

/** Other clients allow any name, and a model does not. */
const nameOf = (key: string): string =>
  key
    .replace(/[^\w-]+/g, '_')
    .replace(/^[_-]+|_+$/g, '')
    .slice(0, 64) || `server_${checksum(key).slice(0, 8)}`;

function entriesOf(config: string | URL | object): [string, Json][] {
  const isFile = typeof config === 'string' || config instanceof URL;
  if (isFile && !/\.json$/i.test(String(config))) throw mistake(SUBJECT, 'give the path of a .json file, or an object');
  const read = isFile ? readWorkflowFile(config) : toJson(config);
  const servers = isJsonObject(read) ? (read.mcpServers ?? read.servers) : undefined;
  if (isJsonObject(servers)) return Object.entries(servers);
  throw new SetupError(`${isFile ? config : SUBJECT}: It must hold an object under the key "mcpServers".`);
}

/** The servers of another client's configuration, as services. `options` has each one's allow-list and marks. */
export function mcpServers(
  config: string | URL | object,
  options: Record<string, ServerOptions> = {},
): Service<string, Record<string, ServerTool>>[] {
  const entries = entriesOf(config);
  const stray = Object.keys(options).find((name) => !entries.some(([key]) => key === name));
  if (stray !== undefined) {
    throw mistake(SUBJECT, `there is no server ${stray}. It has: ${entries.map(([key]) => key).join(', ')}`);
  }
  return entries.flatMap(([key, entry]) => {
    const subject = `MCP server ${key}`;
    if (!isJsonObject(entry)) throw mistake(subject, 'it must be an object with url or command');
    if (entry.disabled === true || entry.enabled === false) return [];
    const own = Object.hasOwn(options, key) ? options[key] : undefined;
    // Ignoring one of these would offer a tool that the user has switched off.
    const filter = ['disabledTools', 'excludeTools', 'includeTools'].find((name) => String(entry[name] ?? '') !== '');
    if (filter && !own?.tools) throw mistake(subject, `it has ${filter}. Name its tools in the second argument`);
    return mcpServer({ name: nameOf(key), ...connectionOf(entry, subject), ...own } as McpServerOptions);
  });
}
