import type { AgentCall, AgentConfig, GroupConfig } from '../../definition/definition.ts';
import { quoted } from '../../expression/problem.ts';
import { isJsonObject } from '../../json.ts';
import type { Limits } from '../../limits.ts';
import { AnyJson, DurationMs, type Fields, Key, Name, OneOf, Parts, readFields, Whole } from '../fields.ts';
import { under } from '../problems.ts';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from './calls.ts';
import { type NodeContext, nodeType } from './node-type.ts';

const MAX_TOOL_NAME_LENGTH = 64;

const refused = { retry: 'The other agent may already have acted. A request that does not arrive is resent anyway.' };

const TIMES = { timeout_ms: Whole(0, MAX_TIMEOUT_MS), deadline_ms: DurationMs(1) };
const CALL = { target_agent: Name(64), capability: Name(64), ...TIMES };
const AGENT = { ...CALL, routing_policy: OneOf('registry'), input: AnyJson };
const MEMBER = { fields: { key: Key, ...CALL }, required: ['key', 'target_agent'] } as const;

const callOf = (call: Fields<typeof CALL>, limits: Limits): AgentCall => ({
  target: call.target_agent,
  capability: call.capability,
  requestTimeoutMs: call.timeout_ms || DEFAULT_TIMEOUT_MS,
  deadlineMs: call.deadline_ms ?? limits.delegationTimeoutMs,
});

function configOf(fields: Fields<typeof AGENT>, context: NodeContext): AgentConfig {
  const { has, report, checkTemplate, environment } = context;
  if (!has('target_agent') && !has('routing_policy')) {
    report('target_agent', 'Name an agent, or write "routing_policy": "registry" to have one found by "capability".');
  } else if (!has('target_agent') && !has('capability')) {
    report('capability', 'It is required where there is no "target_agent".');
  }
  checkTemplate('input', fields.input);
  return { ...callOf(fields, environment.limits), input: fields.input };
}

export const agent = nodeType({ fields: AGENT, refused }, (fields, context) => ({
  type: 'agent',
  config: configOf(fields, context),
}));

export const agentTool = nodeType(
  { fields: { ...AGENT, tool_name: Name(MAX_TOOL_NAME_LENGTH) }, refused },
  ({ tool_name, ...fields }, context) => {
    const derived = ['agent', fields.target_agent, fields.capability].filter(Boolean).join('_');
    const toolName = tool_name ?? derived.slice(0, MAX_TOOL_NAME_LENGTH).toWellFormed();
    return { type: 'agent_tool', config: { ...configOf(fields, context), toolName } };
  },
);

/** A member that sets no times of its own has the group's. */
function membersOf(given: unknown[], times: Fields<typeof TIMES>, context: NodeContext): GroupConfig['members'] {
  const members: GroupConfig['members'] = [];
  for (const [index, source] of given.entries()) {
    const report = under(context.report, `members.${index}`);
    if (!isJsonObject(source)) {
      report('', 'It must be an object with "key" and "target_agent".');
      continue;
    }
    const { key, ...fields } = readFields(MEMBER, source, report);
    const call = callOf({ ...times, ...fields }, context.environment.limits);
    if (key === undefined || call.target === undefined) continue;
    const twin = members.find(({ target, capability }) => target === call.target && capability === call.capability);
    if (members.some((member) => member.key === key)) report('key', `Another member has ${quoted(key)} too.`);
    else if (twin) report('target_agent', `Member ${twin.key} asks the same of ${quoted(call.target)}.`);
    members.push({ key, ...call });
  }
  return members;
}

export const agentGroup = nodeType(
  {
    fields: {
      members: Parts,
      strategy: OneOf('all', 'any', 'quorum'),
      required_successes: Whole(1, Number.MAX_SAFE_INTEGER),
      on_settle: OneOf('cancel', 'finish'),
      input: AnyJson,
      ...TIMES,
    },
    required: ['members', 'strategy'],
    refused,
  },
  ({ members: given, strategy, required_successes, on_settle: onSettle = 'cancel', input, ...times }, context) => {
    const { report, has, environment } = context;
    const { groupMembers } = environment.limits;
    context.checkTemplate('input', input);
    if (!given) return undefined;
    if (given.length < 2 || given.length > groupMembers) {
      report('members', `A group has 2 to ${groupMembers} members (LIMIT_GROUP_MEMBERS), not ${given.length}.`);
      return undefined;
    }
    const members = membersOf(given, times, context);
    if (strategy === 'quorum' && (!has('required_successes') || (required_successes ?? 1) > given.length)) {
      report('required_successes', `A quorum needs a number from 1 to ${given.length}, its number of members.`);
    }
    if (!strategy || !required_successes) return undefined;
    const config = { strategy, requiredSuccesses: required_successes, onSettle, members, input };
    return { type: 'agent_group', config };
  },
);
