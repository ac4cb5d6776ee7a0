import { z } from 'zod';
import { isJsonObject, type JsonObject, mapStrings, nestsDeeperThan } from '../../aggregates/json.ts';
import { problemsAgainst } from '../../aggregates/json-schema.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { type McpResult, shownOf } from '../../aggregates/mcp-server/result.ts';
import type { McpTool } from '../../aggregates/mcp-server/tools.ts';
import { describeProblems } from '../../aggregates/refusal.ts';
import type { Timers } from '../../commands/ports.ts';
import { fateOf, McpFailure } from './failure.ts';
import { type Listing, readListing, ToolPage } from './listing.ts';
import type { Session } from './session.ts';
import type { Target } from './target.ts';

export type CallContext = {
  idempotencyKey: string;
  traceparent?: string;
  signal: AbortSignal;
  progress(message: string): void;
};

/** `stale` is told when the tools may have changed, and `exited` when a spawned server ends by itself. */
export type LinkOptions = { timers: Timers; limits: Limits; stale?(): void; exited?(stderr: string): void };

const AnObject = z.custom<JsonObject>(isJsonObject);
const Answer = z
  .object({
    content: z.array(AnObject).optional(),
    structuredContent: AnObject.nullish(),
    isError: z.boolean().nullish(),
  })
  .refine(({ content, structuredContent }) => content || structuredContent);

/** The way to one server. All calls share a session, and a new one is opened when that has ended. */
export class Link {
  private latest: Session | undefined;
  private opening: Promise<Session> | undefined;
  private readonly sessions = new Set<Session>();
  private readonly deadlines = new Set<AbortController>();
  private tools = new Map<string, McpTool>();
  private listing: Promise<Listing> | undefined;
  private isClosed = false;

  constructor(
    private readonly target: Target,
    private readonly options: LinkOptions,
  ) {}

  get stderr(): string | undefined {
    return this.latest?.stderr || undefined;
  }

  /** Asks the server. Rejects with an `McpFailure`, none of which leaves a call in doubt. */
  list(): Promise<Listing> {
    this.listing ??= this.readTools().finally(() => {
      this.listing = undefined;
    });
    return this.listing;
  }

  /** Sends the call once. Rejects with an `McpFailure`, or with the reason of the signal. */
  async call(name: string, input: JsonObject, context: CallContext): Promise<McpResult> {
    const { idempotencyKey, traceparent, signal, progress } = context;
    if (!this.tools.has(name)) await this.list();
    const tool = this.tools.get(name);
    if (!tool)
      throw new McpFailure('MCP_TOOL_NOT_FOUND', 'final', `MCP server ${this.target.name} has no tool ${name}.`);
    const params = { name, arguments: input, _meta: { 'refold/idempotencyKey': idempotencyKey, traceparent } };
    const answer = await this.inSession((session) =>
      session.request({ method: 'tools/call', params }, Answer, {
        signal,
        onprogress: ({ message, progress: done, total }) =>
          progress(this.target.hide(message ?? (total === undefined ? `${done}` : `${done} of ${total}`))),
      }),
    );
    return this.resultOf(tool, answer);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const deadline of this.deadlines) deadline.abort(this.unsent('was closed.'));
    await Promise.all([...this.sessions].map((session) => session.close()));
  }

  private resultOf({ name, outputSchema }: McpTool, answer: z.infer<typeof Answer>): McpResult {
    const { content = [], structuredContent, isError } = answer;
    const given = { content, ...(structuredContent && { structured_content: structuredContent }) };
    const unusable = (why: string): McpFailure =>
      new McpFailure('MCP_PROTOCOL_FAILED', 'in_doubt', `The result of ${this.target.name}.${name} ${why}.`);
    if (nestsDeeperThan(given, this.options.limits.jsonDepth)) throw unusable('nests past LIMIT_JSON_DEPTH');
    const result = mapStrings(given, this.target.hide) as McpResult;
    if (isError) throw new McpFailure('MCP_TOOL_REPORTED_ERROR', 'final', shownOf(result).content);
    const problems = outputSchema ? problemsAgainst(outputSchema, structuredContent ?? null) : [];
    if (problems.length > 0) throw unusable(`does not fit its output schema: ${describeProblems(problems)}`);
    return result;
  }

  private async readTools(): Promise<Listing> {
    const listing = await this.inSession((session) =>
      this.beforeAnyCall((signal) =>
        readListing((cursor) => session.request({ method: 'tools/list', params: { cursor } }, ToolPage, { signal })),
      ),
    );
    this.tools = new Map(listing.tools.map((tool) => [tool.name, tool]));
    return listing;
  }

  /** Only work that a server turned away for its session is done again. */
  private async inSession<Value>(work: (session: Session) => Promise<Value>): Promise<Value> {
    const session = await this.session();
    try {
      return await work(session);
    } catch (error) {
      if (!session.isForgotten || fateOf(error) !== 'unsent') throw error;
      return work(await this.session());
    }
  }

  private async session(): Promise<Session> {
    if (!this.opening && this.latest && !this.latest.isSpent) return this.latest;
    this.opening ??= this.open().finally(() => {
      this.opening = undefined;
    });
    return this.opening;
  }

  private async open(): Promise<Session> {
    const { Session } = await import('./session.ts');
    if (this.isClosed) throw this.unsent('was closed.');
    const { stale = () => {}, exited } = this.options;
    const session: Session = new Session(this.target, this.options, {
      exited: () => exited?.(session.stderr),
      toolsChanged: stale,
      closed: () => this.sessions.delete(session),
    });
    this.latest = session;
    this.sessions.add(session);
    await this.beforeAnyCall((signal) => session.open(signal));
    // A server that has started again may be another version of itself.
    if (!this.listing) stale();
    return session;
  }

  /** For the handshake and the listing: they have a deadline, and their failure means that no tool has run. */
  private async beforeAnyCall<Value>(work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    const { timers, limits } = this.options;
    const deadline = new AbortController();
    const late = (): void =>
      deadline.abort(this.unsent(`did not answer within ${limits.mcpConnectMs} ms (LIMIT_MCP_CONNECT_MS).`));
    const cancelTimer = timers.after(limits.mcpConnectMs, late);
    this.deadlines.add(deadline);
    try {
      return await work(deadline.signal);
    } catch (error) {
      if (!(error instanceof McpFailure)) throw error;
      const code = error.code === 'MCP_TOOL_INVOCATION_FAILED' ? 'MCP_PROTOCOL_FAILED' : error.code;
      throw new McpFailure(code, error.fate === 'final' ? 'final' : 'unsent', error.message);
    } finally {
      cancelTimer();
      this.deadlines.delete(deadline);
    }
  }

  private unsent(what: string): McpFailure {
    return new McpFailure('MCP_TRANSPORT_FAILED', 'unsent', `MCP server ${this.target.name} ${what}`);
  }
}
