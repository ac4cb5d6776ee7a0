const KIB = 1024;
const MIB = 1024 * KIB;
const MINUTE_MS = 60_000;

export const DEFAULT_LIMITS = {
  bodyBytes: 32 * MIB,
  /** Of another server's answer. */
  responseBytes: 32 * MIB,
  jsonDepth: 64,
  toolResultBytes: 8 * MIB,
  /** How much of a tool's result a model is shown. */
  toolResultSeenBytes: 64 * KIB,
  /** The default window over a thread. */
  memoryTokens: 32_000,
  planReminders: 3,
  modelTurns: 25,
  equalToolCalls: 3,
  toolCallsPerTurn: 128,
  modelAttempts: 5,
  /** How long a model turn waits for a provider that is down. */
  modelOutageMs: 60 * MINUTE_MS,
  /** With those of its maps, loops and sub-flows. */
  graphNodes: 1000,
  mapItems: 10_000,
  runSteps: 100_000,
  /** What the steps of a flow's run were given, gave and asked. */
  runCharacters: 128 * MIB,
  delegationDepth: 8,
  groupMembers: 64,
  toolTimeoutMs: 5 * MINUTE_MS,
  modelTimeoutMs: 10 * MINUTE_MS,
  delegationTimeoutMs: 7 * 24 * 60 * MINUTE_MS,
  /** How long a cancelled tool has to stop before its outcome is recorded as unknown. */
  cancelGraceMs: 5000,
  /** For an MCP server's handshake, and again for its list of tools. */
  mcpConnectMs: MINUTE_MS,
  /** How long the app's start waits for its MCP servers. */
  mcpStartMs: 10_000,
  /** Of one task. */
  pushConfigs: 10,
  pushAttempts: 100,
  pushTimeoutMs: 10_000,
  hookTimeoutMs: 30_000,
  runsPerWorker: 256,
  queuedPerThread: 16,
  /** Runs that wait for a worker's slot. These two bound only what comes over HTTP. */
  queuedPerUser: 1000,
  queuedRuns: 10_000,
  /** The bodies of the requests that one process has open. */
  openBodyBytes: 256 * MIB,
  liveBufferBytes: 4 * MIB,
  stateCacheBytes: 128 * MIB,
};

export type Limits = Readonly<typeof DEFAULT_LIMITS>;
