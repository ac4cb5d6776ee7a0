import { agentNotFound, isInAudience } from '../../aggregates/agent/access.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { invalid, ok, type Result } from '../../aggregates/refusal.ts';
import { isOfApp, storedAgent } from '../agents/find.ts';
import { type PublishedAgent, publishedAgent, type Skill } from '../agents/published.ts';
import type { Context } from '../context.ts';

const ANYONE: Principal = { id: '', roles: [], scopes: [], attributes: {} };

/** For a reader who may know of the agent, and need not be allowed to start it. */
export async function findPublished(
  context: Context,
  agentCode: string,
  who = ANYONE,
): Promise<Result<PublishedAgent>> {
  const isKnown = isOfApp(context, agentCode) || isInAudience(who, await storedAgent(context, agentCode));
  const agent = isKnown ? await publishedAgent(context, agentCode) : undefined;
  return agent ? ok(agent) : agentNotFound(agentCode);
}

/** An agent in code does one thing, by whatever name it is asked for. */
export function skillAsked({ skills }: PublishedAgent, code?: string): Result<Skill> {
  const [asked, another] = skills.filter(
    (skill) => skill.workflowVersion === undefined || skill.code === (code ?? skill.code),
  );
  const choices = skills.map((skill) => skill.code).join(', ');
  return asked && !another ? ok(asked) : invalid({ field: 'capabilityCode', reason: `must be one of ${choices}` });
}
