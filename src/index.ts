export type { Principal } from '../aggregates/principal.ts';
export type { Interrupt, MessageView as Message } from '../projections/views.ts';
export { type Agent, type App, agent, app, type Ruling, type ToolCall, type Wrapper } from './authoring/agent.ts';
export { type Service, service, type Tool, type ToolContext, tool } from './authoring/tool.ts';
export { RefusalError, type RunResult, type Runtime, start } from './runtime.ts';
