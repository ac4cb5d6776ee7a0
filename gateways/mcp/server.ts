import { createRequire } from 'node:module';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { z } from 'zod';
import { describeProblems, problemsOf } from '../../aggregates/refusal.ts';
import type { Caller } from '../../commands/mcp/call.ts';
import { refusalFor } from '../http/failures.ts';
import type { McpDependencies } from './dependencies.ts';
import { listTools } from './list.ts';
import { type Extra, ToolCall } from './tool-call.ts';

export type Sender = Omit<Caller, 'runId'>;

const { version } = createRequire(import.meta.url)('refold/package.json') as { version: string };

// A server would otherwise make one of its own, which costs more than a whole call.
const jsonSchemaValidator = new AjvJsonSchemaValidator();

// The SDK would answer a request that does not fit a handler's schema as an internal error.
const AnyList = z.looseObject({ method: ListToolsRequestSchema.shape.method });
const AnyCall = z.looseObject({ method: CallToolRequestSchema.shape.method });

function parsed<Request>(schema: z.ZodType<Request>, request: unknown): Request {
  const { data, error } = schema.safeParse(request);
  if (error) throw new McpError(ErrorCode.InvalidParams, describeProblems(problemsOf(error)));
  return data;
}

/** One connection's server. Who sends is asked for each request, so that a session outlasts neither token nor scope. */
export function createMcpServer(dependencies: McpDependencies, senderOf: (extra: Extra) => Sender): Server {
  const { context, logger } = dependencies;
  const server = new Server({ name: 'refold', version }, { capabilities: { tools: {} }, jsonSchemaValidator });
  const handling = <Value>(extra: Extra, handle: (sender: Sender) => Promise<Value>): Promise<Value> => {
    const sender = senderOf(extra);
    return handle(sender).catch((err: unknown) => {
      if (err instanceof McpError) throw err;
      logger.error({ err, traceId: sender.traceId }, 'An MCP request failed.');
      throw new McpError(ErrorCode.InternalError, refusalFor(err).message, { trace_id: sender.traceId });
    });
  };
  server.setRequestHandler(AnyList, (request, extra) => {
    const { params } = parsed(ListToolsRequestSchema, request);
    return handling(extra, ({ principal }) => listTools(dependencies, principal, params?.cursor));
  });
  server.setRequestHandler(AnyCall, (request, extra) => {
    const { params } = parsed(CallToolRequestSchema, request);
    return handling(extra, (sender) =>
      new ToolCall(dependencies, server, { ...sender, runId: context.ids.uuid() }, extra).answer(params),
    );
  });
  return server;
}
