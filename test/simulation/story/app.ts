import { z } from 'zod';
import { type App, agent, app, flow, service, type Tool, tool } from '../../../src/index.ts';
import { currentWorld } from '../current-world.ts';
import { model } from './model.ts';

export const APPROVER_SCOPE = 'grants:approve';
export const MAX_AMOUNT = 100;
export const TOOL_TIMEOUT_MS = 12_000;
const APPROVAL_TIMEOUT_MS = 20_000;

/** `tag` names the one thing in the story that the call stands for. */
const Payment = z.object({ tag: z.string(), amount: z.number().max(MAX_AMOUNT) });
export type Payment = z.infer<typeof Payment>;

export const TOOLS = {
  look: { readOnly: true, retry: { attempts: 2, delayMs: 200 } },
  pay: { idempotent: true },
  wire: {},
  refund: { approval: true, approvalTimeoutMs: APPROVAL_TIMEOUT_MS },
  grant: { idempotent: true, approval: true, approverScope: APPROVER_SCOPE, approvalTimeoutMs: APPROVAL_TIMEOUT_MS },
  /** Release 2 lacks it. */
  fax: { idempotent: true },
  /** It kills its process. */
  explode: { readOnly: true },
} satisfies Record<string, Partial<Tool>>;

export type ToolName = keyof typeof TOOLS;

/** The last step of the flow, by release. */
export const LAST_STEPS = ['faxed', 'sealed'];
/** Release 1 lacks it. */
export const NEW_AGENT = 'newcomer';

function build(release: number): App {
  const names = (Object.keys(TOOLS) as ToolName[]).filter((name) => name !== 'fax' || release === 1);
  const toolNamed = (name: ToolName) =>
    tool({
      ...TOOLS[name],
      input: Payment,
      timeoutMs: TOOL_TIMEOUT_MS,
      run: (payment, context) => currentWorld().bank.call(name, payment, context),
    });
  const bank = service({ name: 'bank', tools: Object.fromEntries(names.map((name) => [name, toolNamed(name)])) });
  const call = (name: ToolName, tag: string) => ({
    service: bank,
    tool: name,
    input: { tag: `{{ input.tag }}.${tag}`, amount: 10 },
  });

  const clerk = agent({ name: 'clerk', model, services: [bank] });
  const teller = agent({ name: 'teller', model, services: [bank], delegates: [clerk] });
  const payroll = flow({
    name: 'payroll',
    input: z.object({ tag: z.string(), staff: z.array(z.number()), branch: z.string() }),
    steps: (start) =>
      start
        .tool('wired', { after: 'start', when: 'input.branch == "wire"', ...call('wire', 'wired') })
        .tool('granted', { after: 'start', when: 'input.branch == "grant"', ...call('grant', 'granted') })
        .agent('audited', {
          after: 'start',
          when: 'input.branch == "audit"',
          to: clerk,
          input: '{{ input.tag }}.audit',
        })
        .tool('excused', { onError: 'granted', ...call('look', 'excused') })
        .map('wages', {
          after: 'start',
          items: 'input.staff',
          concurrency: 2,
          steps: (each) => each.tool('wage', { ...call('pay', '{{ item }}'), retry: { attempts: 3, delayMs: 1000 } }),
        })
        .sleep('pause', { ms: 4000 })
        .tool(LAST_STEPS[release - 1] as string, call(release === 1 ? 'fax' : 'pay', 'last')),
  });
  const added = release === 1 ? [] : [agent({ name: NEW_AGENT, model, services: [bank] })];
  return app({ agents: [teller, clerk, ...added], flows: [payroll] });
}

const apps: App[] = [];

export function appOf(release: number): App {
  apps[release] ??= build(release);
  return apps[release];
}
