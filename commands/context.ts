import { type AgentCommand, decide as decideAgent } from '../aggregates/agent/decide.ts';
import type { AgentEvent } from '../aggregates/agent/events.ts';
import * as listing from '../aggregates/agent/listing.ts';
import { type Agent, evolve as evolveAgent, initial as newAgent } from '../aggregates/agent/state.ts';
import type { Definition } from '../aggregates/definition/definition.ts';
import type { OuterCommand as DelegationCommand } from '../aggregates/delegation/commands.ts';
import type { DelegationEvent } from '../aggregates/delegation/events.ts';
import { isMarker as isDelegationMarker } from '../aggregates/delegation/lifecycle.ts';
import { decide as decideDelegation } from '../aggregates/delegation/machine.ts';
import {
  type Delegation,
  evolve as evolveDelegation,
  initial as newDelegation,
} from '../aggregates/delegation/state.ts';
import * as forking from '../aggregates/forks.ts';
import { extended } from '../aggregates/json.ts';
import type { Limits } from '../aggregates/limits.ts';
import { decide as decideMcpServer, type McpServerCommand } from '../aggregates/mcp-server/decide.ts';
import * as directory from '../aggregates/mcp-server/directory.ts';
import type { McpServerEvent } from '../aggregates/mcp-server/events.ts';
import { evolve as evolveMcpServer, type McpServer, initial as newMcpServer } from '../aggregates/mcp-server/state.ts';
import * as pausing from '../aggregates/pauses.ts';
import type { Owner } from '../aggregates/principal.ts';
import type { Refused } from '../aggregates/refusal.ts';
import { ok, type Result } from '../aggregates/refusal.ts';
import type { OuterCommand } from '../aggregates/run/commands.ts';
import { decideAndFold as decideRun } from '../aggregates/run/decide.ts';
import { isMarker as isRunMarker } from '../aggregates/run/erasure.ts';
import type { RunEvent } from '../aggregates/run/events.ts';
import { evolve as evolveRun } from '../aggregates/run/evolve.ts';
import { hooksAfter } from '../aggregates/run/hooks.ts';
import { hasEnded, initial as newRun, type Run } from '../aggregates/run/state.ts';
import { decide as decideThread } from '../aggregates/thread/decide.ts';
import { isMarker as isThreadMarker } from '../aggregates/thread/erasure.ts';
import type { ThreadEvent } from '../aggregates/thread/events.ts';
import type { ThreadCommand } from '../aggregates/thread/machine.ts';
import { evolve as evolveThread, initial as newThread, type Thread } from '../aggregates/thread/state.ts';
import { decide as decideWebhooks, type WebhookCommand } from '../aggregates/webhook/decide.ts';
import type { WebhookEvent } from '../aggregates/webhook/events.ts';
import {
  evolve as evolveWebhooks,
  isMarker as isWebhooksMarker,
  initial as noWebhooks,
  type Webhooks,
} from '../aggregates/webhook/state.ts';
import { Definitions } from './definitions.ts';
import type { Ports } from './ports.ts';
import { Repository } from './repository.ts';

type Untimed<Command> = Command extends unknown ? Omit<Command, 'at'> : never;

export type TracedThreadCommand = Untimed<ThreadCommand> & { traceId: string };

type TracedWebhookCommand = WebhookCommand & { traceId: string };

/** Says why a new run of this user's is not taken now, if it is not. */
export type Admit = (who: Owner) => Refused | undefined;

/** What every use case works with. */
export type Context = Ports & {
  limits: Limits;
  /** Only the context of the public gateways has it. The app's own runs, and those that runs start, always queue. */
  admit?: Admit;
  definitions: Definitions;
  /** Those that were saved over REST, by code. */
  agents: Repository<Agent, AgentCommand, AgentEvent>;
  listings: Repository<listing.Listing, listing.ListingCommand, listing.ListingEvent>;
  /** Those that were registered over REST, by id. */
  mcpServers: Repository<McpServer, McpServerCommand, McpServerEvent>;
  mcpDirectory: Repository<directory.Directory, directory.DirectoryCommand, directory.DirectoryEvent>;
  pauses: Repository<pausing.Pauses, pausing.PauseCommand, pausing.PauseEvent>;
  /** By the id of the run that was forked. */
  forks: Repository<forking.Forks, forking.ListFork, forking.ForkListed>;
  runs: Repository<Run, OuterCommand, RunEvent>;
  threads: Repository<Thread, TracedThreadCommand, ThreadEvent>;
  delegations: Repository<Delegation, DelegationCommand, DelegationEvent>;
  /** By run id. */
  webhooks: Repository<Webhooks, TracedWebhookCommand, WebhookEvent>;
  /** Requests for a turn that are under way, by run id: a caller and the worker both make them. */
  turnRequests: Map<string, Promise<Result<Run>>>;
  /** Deletions that are under way, by run id: the run and its thread both ask for them. */
  purges: Map<string, Promise<void>>;
  /** Told, from within the caller's own call, of each run that something in this process begins to wait for. */
  awaitObservers: Set<(runId: string) => void>;
};

const WEBHOOK_CACHE_BYTES = 1024 * 1024;
const AGENT_CACHE_BYTES = 32 * 1024 * 1024;

/** For a stream that holds no run. */
const NO_DEFINITION: Definition = {
  agentCode: '',
  description: '',
  scopes: [],
  onBusy: 'queue',
  graph: { entry_node: '', nodes: [], edges: [] },
};

const withRelease = (command: OuterCommand, release: string | undefined): OuterCommand =>
  command.type === 'CreateRun' && release !== undefined
    ? { ...command, origin: { ...command.origin, release } }
    : command;

export function createContext(ports: Ports, limits: Limits): Context {
  const definitions = new Definitions(ports);
  const cacheBytes = Math.ceil(limits.stateCacheBytes / 2);
  const runs = new Repository<Run, OuterCommand, RunEvent>(
    {
      kind: 'run',
      initial: newRun,
      evolve: evolveRun,
      isMarker: isRunMarker,
      isDormant: (run) => run.status === 'waiting_external' || hasEnded(run),
      decide(run, command, at) {
        const { definitionChecksum } =
          run.status === 'new' && command.type === 'CreateRun' ? command.origin : run.origin;
        const definition = definitionChecksum ? definitions.of(definitionChecksum) : NO_DEFINITION;
        const decided = decideRun(run, extended(withRelease(command, ports.catalog.release), { at, definition }));
        if (!decided.ok) return decided;
        const { state, events } = decided.value;
        const owed = hooksAfter(decided.value, ports.catalog.hooksFor?.(state.origin) ?? [], at);
        return owed.length === 0 ? decided : ok({ events: [...events, ...owed], state: owed.reduce(evolveRun, state) });
      },
      traceOf: (run, command) => (command.type === 'AliasRun' ? command.traceId : run.origin.traceId),
      prepare: async ({ origin }) => origin.definitionChecksum && definitions.fetch(origin.definitionChecksum),
    },
    ports,
    cacheBytes,
  );
  const threads = new Repository<Thread, TracedThreadCommand, ThreadEvent>(
    {
      kind: 'thread',
      initial: newThread,
      evolve: evolveThread,
      isMarker: isThreadMarker,
      decide: (thread, command, at) => decideThread(thread, extended(command, { at })),
      traceOf: (_thread, { traceId }) => traceId,
    },
    ports,
    cacheBytes,
  );
  const agents = new Repository<Agent, AgentCommand, AgentEvent>(
    {
      kind: 'agent',
      initial: newAgent,
      evolve: evolveAgent,
      decide: decideAgent,
      traceOf: (_agent, { traceId }) => traceId,
    },
    ports,
    AGENT_CACHE_BYTES,
  );
  const listings: Context['listings'] = new Repository(
    { ...listing, kind: 'listing', traceOf: (_listing, { traceId }) => traceId },
    ports,
    AGENT_CACHE_BYTES,
  );
  const mcpServers: Context['mcpServers'] = new Repository(
    {
      kind: 'mcpserver',
      initial: newMcpServer,
      evolve: evolveMcpServer,
      decide: decideMcpServer,
      traceOf: (_server, { traceId }) => traceId,
    },
    ports,
    AGENT_CACHE_BYTES,
  );
  const mcpDirectory: Context['mcpDirectory'] = new Repository(
    { ...directory, kind: 'mcpdirectory', traceOf: (_directory, { traceId }) => traceId },
    ports,
    AGENT_CACHE_BYTES,
  );
  const pauses: Context['pauses'] = new Repository(
    { ...pausing, kind: 'pauses', traceOf: (_pauses, { traceId }) => traceId },
    ports,
    AGENT_CACHE_BYTES,
  );
  const forks: Context['forks'] = new Repository(
    { ...forking, kind: 'forks', traceOf: (_forks, { traceId }) => traceId },
    ports,
    AGENT_CACHE_BYTES,
  );
  const delegations = new Repository<Delegation, DelegationCommand, DelegationEvent>(
    {
      kind: 'delegation',
      initial: newDelegation,
      evolve: evolveDelegation,
      isMarker: isDelegationMarker,
      isDormant: ({ settlement, exchange }) => !settlement && !exchange,
      decide: (delegation, command, at) => decideDelegation(delegation, extended(command, { at })),
      traceOf: ({ request }) => request.traceId,
    },
    ports,
    Math.ceil(cacheBytes / 4),
  );
  const webhooks = new Repository<Webhooks, TracedWebhookCommand, WebhookEvent>(
    {
      kind: 'webhooks',
      initial: noWebhooks,
      evolve: evolveWebhooks,
      isMarker: isWebhooksMarker,
      decide: decideWebhooks,
      traceOf: (_webhooks, { traceId }) => traceId,
    },
    ports,
    WEBHOOK_CACHE_BYTES,
  );
  return {
    ...ports,
    limits,
    definitions,
    agents,
    listings,
    mcpServers,
    mcpDirectory,
    pauses,
    forks,
    runs,
    threads,
    delegations,
    webhooks,
    turnRequests: new Map(),
    purges: new Map(),
    awaitObservers: new Set(),
  };
}
