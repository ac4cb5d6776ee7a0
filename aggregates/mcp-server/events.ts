import type { Owner } from '../principal.ts';
import type { McpTool } from './tools.ts';

/** `vetted` means that an admin of the whole server gave the endpoint, so it may be a private address. */
export type Connection = { endpoint: string; credentialRef?: string; vetted: boolean };

export type StoredMarks = { readOnly: boolean; idempotent: boolean; approval: boolean; scopes: string[] };

/** Without `marks`, every tool is offered, and none is taken to be safe to repeat. */
export type Details = { name: string; description: string; marks?: Record<string, StoredMarks> };

type Stamp = { at: string; by: string };

export type McpServerEvent = Stamp &
  (
    | {
        type: 'McpServerRegistered';
        id: string;
        requestId: string;
        code: string;
        owner: Owner;
        connection: Connection;
        content: Details;
      }
    | { type: 'McpServerDescribed'; content: Details }
    | { type: 'McpServerMoved'; connection: Connection }
    | { type: 'McpServerDeactivated' }
    /** `tools` is absent when they are as they were. */
    | { type: 'McpServerFoundHealthy'; content: { tools?: McpTool[] } }
    | { type: 'McpServerFoundUnhealthy'; content: { error: string } }
  );
