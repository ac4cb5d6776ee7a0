import { appends } from './appends.mjs';
import { commitCost } from './commit-cost.mjs';
import { consoleOpening } from './console.mjs';
import { delegation } from './delegation.mjs';
import { chain10, chain10Alone, fanout16, startUp } from './flows.mjs';
import { lists } from './lists.mjs';
import { map, mapApproval, mapLlm } from './map.mjs';
import { mcp } from './mcp.mjs';
import { rebuild } from './rebuild.mjs';
import { replayAgents, replayFlows } from './replay.mjs';
import { streams, streamsOverHttp } from './streams.mjs';
import { thread, threadWindow } from './thread.mjs';
import { turn } from './turn.mjs';
import { waiting } from './waiting.mjs';
import { workers } from './workers.mjs';

/**
 * Each has `measure(job)`, the `columns` to show and its `targets(own, peers)`. It may have the arguments that run its
 * `peers(options)`, the event `stores` to run on (SQLite if not), and the server that it, or its `tables`, `needs`. It is
 * skipped if it `lacks` a program.
 */
export const WORKLOADS = {
  chain10,
  'chain10-alone': chain10Alone,
  fanout16,
  start: startUp,
  turn,
  map,
  'map-llm': mapLlm,
  'map-approval': mapApproval,
  thread,
  'thread-window': threadWindow,
  delegation,
  waiting,
  workers,
  streams,
  'streams-http': streamsOverHttp,
  mcp,
  console: consoleOpening,
  appends,
  'commit-cost': commitCost,
  'replay-flows': replayFlows,
  'replay-agents': replayAgents,
  rebuild,
  lists,
};
