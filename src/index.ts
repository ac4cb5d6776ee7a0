export type { Json, JsonObject } from '../aggregates/json.ts';
export type { McpResult } from '../aggregates/mcp-server/result.ts';
export type { Attributes, Caller, Principal } from '../aggregates/principal.ts';
export type { Workflow } from '../aggregates/workflow/source.ts';
export type { ResumeEntry as Answer } from '../commands/resume-run.ts';
export type { ScoredRun } from '../projections/scored-run.ts';
export type { Interrupt, MessageView as Message } from '../projections/views.ts';
export {
  type Agent,
  type App,
  agent,
  app,
  type Ruling,
  type SomeAgent,
  type ToolCall,
  type Wrapper,
} from './authoring/agent.ts';
export { type Evaluator, evaluator, type Scorer } from './authoring/evaluator.ts';
export { flow } from './authoring/flow/flow.ts';
export type { StepError } from './authoring/flow/known.ts';
export type { Flow, SomeFlow } from './authoring/flow/signature.ts';
export type { Hooks } from './authoring/hooks.ts';
export { mcpServers } from './authoring/mcp-config.ts';
export type { AuditRecord } from './authoring/mcp-options.ts';
export { mcpServer, type ServerTool } from './authoring/mcp-server.ts';
export type { Memory } from './authoring/memory.ts';
export type { Observers } from './authoring/observers.ts';
export { type Remote, remote } from './authoring/remote.ts';
export type { Schema } from './authoring/schema.ts';
export {
  type RunContext,
  type Service,
  type SomeTool,
  service,
  type Tool,
  type ToolContext,
  tool,
} from './authoring/tool.ts';
export { scorers } from './eval/scorers.ts';
export { type CallOptions, type PublishOptions, RefusalError, type RunOptions } from './library-requests.ts';
export { type PublishResult, type RunResult, type Runtime, start } from './runtime.ts';
export { SetupError } from './setup-error.ts';
