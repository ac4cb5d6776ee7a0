/** These are spelt as the wire contract has them. */
export type McpErrorCode =
  | 'MCP_TRANSPORT_FAILED'
  | 'MCP_PROTOCOL_FAILED'
  | 'MCP_TOOL_INVOCATION_FAILED'
  | 'MCP_TOOL_REPORTED_ERROR'
  | 'MCP_TOOL_NOT_FOUND'
  | 'MCP_CREDENTIAL_NOT_FOUND'
  | 'MCP_SERVER_INVALID_STATE';

/** Codes are a contract with analysts: add, never rename. */
export type ErrorCode =
  | McpErrorCode
  | 'cancelled'
  | 'unknown_tool'
  | 'tool_gone'
  | 'invalid_input'
  | 'missing_scopes'
  | 'max_steps'
  | 'token_budget'
  | 'cost_budget'
  | 'cost_unknown'
  | 'loop_limit'
  | 'rate_limited'
  | 'circuit_open'
  | 'denied'
  | 'guard_error'
  | 'approval_denied'
  | 'approval_cancelled'
  | 'approval_expired'
  | 'tool_error'
  | 'timeout'
  | 'invalid_result'
  | 'outcome_unknown'
  | 'instructions_error'
  | 'model_error'
  | 'model_unavailable'
  | 'side_effect_withheld'
  | 'invalid_output'
  | 'interrupted'
  | 'crashed'
  | 'thread_unavailable'
  | 'expression_error'
  | 'no_route'
  | 'delegation_failed'
  | 'max_items'
  | 'max_size'
  | 'plan_conflict'
  | 'plan_incomplete'
  | 'memory_error'
  | 'max_iterations';

export type Failure = { code: ErrorCode; message: string };
