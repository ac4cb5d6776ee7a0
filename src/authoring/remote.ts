import { z } from 'zod';
import { Code } from '../../aggregates/identifiers.ts';
import type { RemoteEntry } from '../../commands/ports.ts';
import { checkUrl } from '../../gateways/outbound/url.ts';
import { addressOf } from '../../gateways/registry/card-address.ts';
import type { App } from './agent.ts';
import { checkOptions, mistake, scope, subjectOf } from './check-options.ts';

type RemoteOptions<Name extends string> = {
  name: Name;
  /** The agent's own URL, or that of its card. */
  url: string;
  /** What a model that may delegate to it is told. */
  description?: string;
  /** The name of an entry of `A2A_AUTH_CREDENTIALS_JSON`, and never the secret itself. */
  credential?: string;
  /** How the credential is used. By default it signs if the card offers that, and is otherwise a bearer token. */
  auth?: 'hmac' | 'bearer';
  /** Believes the agent when it signs a request and says for whom it acts. */
  trusted?: boolean;
  /** What routing by capability finds it under. By default, its name. */
  capabilities?: readonly string[];
  /** What a run must hold to delegate to it. */
  scopes?: readonly string[];
};

export type Remote<Name extends string = string> = RemoteOptions<Name> & { kind: 'remote' };

/** An A2A agent that runs elsewhere. List it in `app({ agents })` to delegate to it. */
export const remote = <const Name extends string>(options: RemoteOptions<Name>): Remote<Name> => ({
  ...options,
  kind: 'remote',
});

export const isRemote = (listed: unknown): boolean => (listed as Partial<Remote> | undefined)?.kind === 'remote';

const Options = z
  .strictObject({
    kind: z.string(),
    name: Code,
    url: z.string(),
    description: z.string().optional(),
    credential: z.string().min(1).optional(),
    auth: z.enum(['hmac', 'bearer']).optional(),
    trusted: z.boolean().optional(),
    capabilities: z.array(Code).min(1).optional(),
    scopes: z.array(scope).optional(),
  })
  .refine(({ credential, auth, trusted }) => credential !== undefined || !(auth || trusted), {
    path: ['credential'],
    error: 'is required with auth or trusted',
  });

const AUTH_TYPES = { hmac: 'goai_hmac_sha256', bearer: 'bearer' } as const;

function entryOf(code: Remote, subject: string): RemoteEntry {
  checkOptions(Options, code, subject);
  const { name, credential, auth, trusted = false } = code;
  const url = checkUrl(code.url);
  const address = url.ok ? addressOf(url.value, 'url') : url;
  if (!address.ok) throw mistake(subject, address.refusal.message);
  const authType = credential === undefined ? 'none' : auth ? AUTH_TYPES[auth] : 'by_card';
  return {
    agentCode: name,
    description: code.description ?? '',
    scopes: [...(code.scopes ?? [])],
    capabilities: [...new Set(code.capabilities ?? [name])].sort(),
    endpoint: { code: 'code', address: address.value, authType, credentialRef: credential, trusted, vetted: true },
  };
}

/** `local` holds the app's other agents and its flows. */
export function compileRemotes({ agents = [] }: App, local: ReadonlyMap<string, unknown>): Map<string, RemoteEntry> {
  const remotes = new Map<string, RemoteEntry>();
  for (const [index, code] of agents.entries()) {
    if (!isRemote(code)) continue;
    const entry = entryOf(code as Remote, subjectOf('Remote agent', code, `The app: agents.${index}`));
    const { agentCode } = entry;
    if (local.has(agentCode) || remotes.has(agentCode)) throw mistake('The app', `two agents are named ${agentCode}`);
    remotes.set(agentCode, entry);
  }
  return remotes;
}
