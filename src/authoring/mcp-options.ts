import type { ErrorCode } from '../../aggregates/failure.ts';
import type { Principal } from '../../aggregates/principal.ts';
import type { StepEndStatus } from '../../aggregates/run/events.ts';

/** A call by an MCP client, once it has ended. */
export type AuditRecord = {
  runId: string;
  traceId: string;
  caller: Principal;
  /** A tool's dotted name, or an agent's or a flow's. */
  tool: string;
  requiredScopes: string[];
  /** Whether it ran. */
  allowed: boolean;
  status: StepEndStatus;
  error?: { code: ErrorCode; message: string };
  /** When the call was made. */
  at: string;
  /** From the call to its end, with any wait for a person. */
  durationMs: number;
};

/** A name is a tool's (`orders.refund`), a whole service's, an agent's or a flow's. */
export type McpOptions = {
  /** To MCP clients, these do not exist. */
  hide?: readonly string[];
  /** What an MCP client must hold beside the scopes of the tool or agent itself. */
  scopes?: Record<string, readonly string[]>;
  /** Hears of every call. It is not waited for, and what it throws is only logged. */
  audit?(record: AuditRecord): unknown;
};
