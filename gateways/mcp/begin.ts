import type { ErrorCode } from '../../aggregates/failure.ts';
import { type JsonObject, nestsDeeperThan } from '../../aggregates/json.ts';
import { isOwner, missingScopes } from '../../aggregates/principal.ts';
import { describeProblems, ok, problemsOf, type Result } from '../../aggregates/refusal.ts';
import { needsPerson, openWaitsOf, type Run, stepAt } from '../../aggregates/run/state.ts';
import { busyPolicyOf, findAgent } from '../../commands/agents/find.ts';
import { findRun, findThread, holderOf } from '../../commands/find.ts';
import { type Caller, startCall, turnAway } from '../../commands/mcp/call.ts';
import { RESULT_TOOL } from '../../commands/mcp/offer.ts';
import { resumeRun } from '../../commands/resume-run.ts';
import { startRun } from '../../commands/start-run.ts';
import { argumentsFor } from './agent-tool.ts';
import type { McpDependencies } from './dependencies.ts';

const LEGAL_NAME = /^[\w.-]{1,128}$/;

/** Turns one `tools/call` into the run that answers it. A call that is refused gets a run too, which only says so. */
export class Beginning {
  private tool: string;
  private requiredScopes: string[] = [];
  private readonly isTooDeep: boolean;

  constructor(
    private readonly dependencies: McpDependencies,
    private readonly caller: Caller,
    private readonly calledAs: string,
    private readonly given: JsonObject,
  ) {
    // The name is kept among the facts, where only what looks like a name belongs.
    this.tool = LEGAL_NAME.test(calledAs) ? calledAs : 'unknown';
    this.isTooDeep = nestsDeeperThan(given, dependencies.context.limits.jsonDepth);
  }

  begin(): Promise<Result<Run>> {
    const { context, offer, adopt } = this.dependencies;
    adopt?.(this.caller.runId);
    if (this.isTooDeep) return this.misfit(`They nest deeper than ${context.limits.jsonDepth} (LIMIT_JSON_DEPTH)`);
    if (this.calledAs === RESULT_TOOL) return this.comeBack();
    const offered = offer.tools().find(({ tool }) => tool.wireName === this.calledAs);
    if (!offered) return this.askAgent();
    this.tool = offered.tool.name;
    return this.keepOut(offered.tool.scopes) ?? startCall(context, this.caller, offered.entry, this.given);
  }

  private refuse(code: ErrorCode, message: string): Promise<Result<Run>> {
    const { tool, requiredScopes } = this;
    const refusal = { tool, requiredScopes, arguments: this.isTooDeep ? null : this.given, error: { code, message } };
    return turnAway(this.dependencies.context, this.caller, refusal);
  }

  private misfit(why: string): Promise<Result<Run>> {
    return this.refuse('invalid_input', `Invalid arguments. ${why}`);
  }

  private unknown(): Promise<Result<Run>> {
    return this.refuse('unknown_tool', `There is no tool named ${this.calledAs.slice(0, 128)}. List the tools again.`);
  }

  /** Before the arguments are looked at, so that a caller who may not use a tool learns nothing of it. */
  private keepOut(ownScopes: readonly string[]): Promise<Result<Run>> | undefined {
    const { offer } = this.dependencies;
    if (offer.hides(this.tool)) return this.unknown();
    this.requiredScopes = [...new Set([...ownScopes, ...offer.scopesAddedTo(this.tool)])];
    const missing = missingScopes(this.caller.principal, this.requiredScopes);
    if (missing.length === 0) return undefined;
    return this.refuse('missing_scopes', `You may not use this tool. Missing scopes: ${missing.join(', ')}.`);
  }

  /** Only for the caller's own runs that began here, or it would be a way round what the gateway hides. */
  private async comeBack(): Promise<Result<Run>> {
    const { run_id: runId } = this.given;
    if (typeof runId !== 'string') return this.misfit('run_id: must be the id that the pending answer gave');
    const { principal } = this.caller;
    const run = await findRun(this.dependencies.context, principal, runId);
    const isOwn = run.ok && run.value.origin.triggerType === 'mcp' && isOwner(principal, run.value.principal);
    return isOwn ? run : this.misfit('run_id: no call of yours has this id');
  }

  private async askAgent(): Promise<Result<Run>> {
    const { context } = this.dependencies;
    const { calledAs: agentCode, caller } = this;
    const inCode = context.catalog.find(agentCode);
    const keptOut = inCode && !inCode.builtIn && this.keepOut(inCode.definition.scopes);
    if (keptOut) return keptOut;
    const agent = await findAgent(context, caller.principal, agentCode);
    if (!agent.ok) {
      return agent.refusal.code === 'AGENT_NOT_FOUND' ? this.unknown() : this.refuse('denied', agent.refusal.message);
    }
    const storedKeptOut = !inCode && this.keepOut([]);
    if (storedKeptOut) return storedKeptOut;
    const { data, error } = argumentsFor(agent.value.definition).safeParse(this.given);
    if (error) return this.misfit(describeProblems(problemsOf(error)));

    const { message, input = message ?? null, thread_id: threadId } = data;
    const waiting = threadId === undefined ? undefined : await this.waitingOn(threadId);
    if (waiting) return this.goOnWith(waiting, message);
    const request = { ...caller, agentCode, input, threadId: threadId ?? context.ids.uuid() };
    const started = await startRun(context, { ...request, triggerType: 'mcp' });
    if (started.ok) return ok(started.value.run);
    const { code, message: why } = started.refusal;
    if (code === 'VALIDATION_FAILED') return this.misfit(why);
    return this.refuse(code === 'THREAD_UNAVAILABLE' ? 'thread_unavailable' : 'denied', why);
  }

  /** A run queued behind this one might never start. */
  private async waitingOn(threadId: string): Promise<Run | undefined> {
    const { context, adopt } = this.dependencies;
    const { principal } = this.caller;
    const thread = await findThread(context, principal, threadId);
    if (!thread.ok || !isOwner(principal, thread.value.owner)) return undefined;
    const holder = await holderOf(context, thread.value);
    // The process that started those ahead may have gone.
    if (holder) adopt?.(holder.id);
    for (const { runId } of thread.value.queue) adopt?.(runId);
    return holder?.status === 'waiting_input' &&
      isOwner(principal, holder.principal) &&
      busyPolicyOf(context, this.calledAs) === 'queue'
      ? holder
      : undefined;
  }

  /** A message answers an agent's own question, and never an approval: it is a model that writes it. */
  private async goOnWith(run: Run, message: string | undefined): Promise<Result<Run>> {
    const { context, adopt } = this.dependencies;
    const isOfThisAgent = run.origin.triggerType === 'mcp' && run.origin.agentCode === this.calledAs;
    const question = openWaitsOf(run).find(
      (wait) => needsPerson(wait) && stepAt(run, wait.path).name === 'request_input' && !wait.question,
    );
    if (!isOfThisAgent || !question || message === undefined) {
      const how = isOfThisAgent ? ` Call ${RESULT_TOOL} with {"run_id":${JSON.stringify(run.id)}} first.` : '';
      return this.refuse('thread_unavailable', `Not sent: the thread waits for a person's answer.${how}`);
    }
    adopt?.(run.id);
    const answer = { waitId: question.id, resolution: 'resolved', payload: message } as const;
    const resumed = await resumeRun(context, this.caller.principal, run.id, [answer]);
    return resumed.ok ? ok(resumed.value.run) : this.refuse('thread_unavailable', resumed.refusal.message);
  }
}
