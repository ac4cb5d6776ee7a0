import { z } from 'zod';
import type { Definition, GraphNode } from '../../definition/definition.ts';
import { handsOn, type Place } from '../../definition/graph.ts';
import { evaluate } from '../../expression/cel.ts';
import type { Evaluated, Scope } from '../../expression/scope.ts';
import { renderText, renderValue } from '../../expression/template.ts';
import type { Json } from '../../json.ts';
import type { TurnedAway } from '../direct-call.ts';
import type { Failure, RunEvent, StepScheduled, StepStarted } from '../events.ts';
import { scopeAt } from '../scope.ts';
import { parentOf, pathIn, type Run } from '../state.ts';
import { callOf, deadline, endedWith, later, succeeded, waitOpened } from '../step-events.ts';
import { badExpression } from './endings.ts';
import { type Input, inputOfNode, recorded, sourcesOf } from './node-input.ts';

type Beginning = { run: Run; node: GraphNode; path: string; input: Input; scope: Scope; at: string };

/** What a node's first events are, or why it fails before it starts. */
type Begun = RunEvent[] | Failure;

const Time = z.iso.datetime({ offset: true });

const scheduled = (
  { node, path, at }: Pick<Beginning, 'node' | 'path' | 'at'>,
  facts: Partial<StepScheduled> = {},
): RunEvent => ({
  type: 'StepScheduled',
  at,
  path,
  kind: node.type,
  name: node.key,
  ...facts,
});

const started = ({ path, at }: Beginning, facts: Partial<StepStarted> = {}): RunEvent => ({
  type: 'StepStarted',
  at,
  path,
  ...facts,
});

const withChildren = (beginning: Beginning, facts: Partial<StepScheduled>, map?: StepStarted['map']): Begun => [
  scheduled(beginning, facts),
  started(beginning, { expiresAt: deadline(beginning.at, beginning.node.timeoutMs), map }),
];

function waiting(beginning: Beginning, wait: Parameters<typeof waitOpened>[3]): Begun {
  const { run, path, input, at } = beginning;
  return [scheduled(beginning, recorded(input)), started(beginning), waitOpened(run, { path, waitCount: 0 }, at, wait)];
}

/** Without a template, a node passes on what it gets. */
const inputBy = (template: Json | undefined, { input, scope }: Beginning): Input | Evaluated<Json> =>
  template === undefined ? input : renderValue(template, scope);

function beginCall(beginning: Beginning, { config }: GraphNode<'tool' | 'flow'>): Begun {
  const input = inputBy(config.input, beginning);
  if (!('value' in input)) return badExpression('input', input.problem);
  const outputAs = config.plain ? undefined : 'tool_result';
  return [scheduled(beginning, Object.assign(callOf(config.tool), recorded(input), { outputAs } as const))];
}

function beginLlm(beginning: Beginning, { config }: GraphNode<'llm'>): Begun {
  const prompt = config.prompt === undefined ? undefined : renderText(config.prompt, beginning.scope);
  if (prompt?.problem !== undefined) return badExpression('prompt', prompt.problem);
  if (prompt?.value.trim() === '') return badExpression('prompt', 'It came out empty. Check the names in it.');
  const input = prompt ? { value: { prompt: prompt.value } } : beginning.input;
  return withChildren(beginning, { ...recorded(input), outputAs: config.outputSchema ? undefined : 'message' });
}

function beginInterrupt(beginning: Beginning, { config, timeoutMs }: GraphNode<'interrupt'>): Begun {
  const { message: template, approverScope, ...question } = config;
  const message = template === undefined ? undefined : renderText(template, beginning.scope);
  if (message?.problem !== undefined) return badExpression('message', message.problem);
  const expiresAt = deadline(beginning.at, timeoutMs);
  const content = { message: message?.value, question };
  return waiting(beginning, { reason: 'input_required', approverScope, expiresAt, content });
}

function beginSleep(beginning: Beginning, { config }: GraphNode<'sleep'>): Begun {
  const { at, scope } = beginning;
  if ('durationMs' in config) return waiting(beginning, { reason: 'sleep', expiresAt: later(at, config.durationMs) });
  const until = renderText(config.until, scope);
  if (until.problem !== undefined) return badExpression('until', until.problem);
  const time = Time.safeParse(until.value.trim());
  if (!time.success) return badExpression('until', 'It must give a time with its zone, such as 2030-01-31T09:00:00Z.');
  const delayMs = Math.max(Date.parse(time.data) - Date.parse(at), 0);
  return waiting(beginning, { reason: 'sleep', expiresAt: later(at, delayMs) });
}

function beginMap(beginning: Beginning, { config }: GraphNode<'map'>): Begun {
  const { concurrency, collectsFailures, maxItems } = config;
  const items = evaluate(config.items, beginning.scope);
  if (items.problem !== undefined) return badExpression('items', items.problem);
  if (!Array.isArray(items.value)) return badExpression('items', 'It must give a list.');
  if (items.value.length > maxItems) {
    const message = `The list has ${items.value.length} items, and the limit is ${maxItems} (LIMIT_MAP_ITEMS).`;
    return { code: 'max_items', message };
  }
  const input = items.value === beginning.input.value ? beginning.input : items;
  return withChildren(beginning, recorded(input), { concurrency, collectsFailures });
}

function beginAgent(beginning: Beginning, { config }: GraphNode<'agent' | 'agent_tool'>): Begun {
  const input = inputBy(config.input, beginning);
  if (!('value' in input)) return badExpression('input', input.problem);
  return [scheduled(beginning, { ...recorded(input), ...('toolName' in config && { name: config.toolName }) })];
}

function beginGroup(beginning: Beginning, { config }: GraphNode<'agent_group'>): Begun {
  const { path, at } = beginning;
  const { strategy, members, requiredSuccesses } = config;
  const input = inputBy(config.input, beginning);
  if (!('value' in input)) return badExpression('input', input.problem);
  return [
    scheduled(beginning, recorded(input)),
    started(beginning, { group: { strategy, members: members.length, requiredSuccesses } }),
    ...members.map(
      ({ key }): RunEvent => ({
        type: 'StepScheduled',
        at,
        path: pathIn(path, key),
        kind: 'delegation',
        name: key,
        inputFrom: path,
      }),
    ),
  ];
}

function turnAway(beginning: Beginning): Begun {
  const { tool: name, requiredScopes, arguments: input, error } = beginning.input.value as TurnedAway;
  return [
    scheduled(beginning, {
      kind: 'tool',
      name,
      ...(requiredScopes.length > 0 && { requiredScopes }),
      content: { input },
    }),
    endedWith(beginning.at, beginning.path, 'refused', error),
  ];
}

function begin(beginning: Beginning): Begun {
  const { node, path, input, at } = beginning;
  switch (node.type) {
    case 'agent_loop':
      return [scheduled(beginning)];
    case 'noop':
    case 'planner': {
      if (node.type === 'noop' && node.config.turnsAway) return turnAway(beginning);
      const ended: RunEvent = handsOn(node)
        ? { type: 'StepEnded', at, path, status: 'success', outputFrom: path }
        : succeeded(at, path, { step_key: node.key, type: node.type, result: 'ok' });
      return [scheduled(beginning, recorded(input)), started(beginning), ended];
    }
    case 'tool':
    case 'flow':
      return beginCall(beginning, node);
    case 'llm':
      return beginLlm(beginning, node);
    case 'interrupt':
      return beginInterrupt(beginning, node);
    case 'sleep':
      return beginSleep(beginning, node);
    case 'map':
      return beginMap(beginning, node);
    case 'agent':
    case 'agent_tool':
      return beginAgent(beginning, node);
    case 'agent_group':
      return beginGroup(beginning, node);
    case 'loop':
      return withChildren(beginning, recorded(input));
  }
}

/** Skips a node, or schedules it. One that needs none of the user's code starts at once, with no worker. */
export function beginNode(run: Run, definition: Definition, place: Place, path: string, at: string): RunEvent[] {
  const { node, incoming } = place;
  const graphPath = parentOf(path);
  const sources = sourcesOf(run, place, graphPath);
  if (incoming.length > 0 && sources.length === 0) {
    return [scheduled({ node, path, at }), { type: 'StepEnded', at, path, status: 'skipped' }];
  }
  const input = inputOfNode(run, place, graphPath, sources, scopeAt(run, definition, graphPath));
  const begun =
    'code' in input
      ? input
      : begin({ run, node, path, input, scope: scopeAt(run, definition, graphPath, input.value), at });
  if (Array.isArray(begun)) return begun;
  const name = 'tool' in node.config ? node.config.tool.name : node.key;
  return [scheduled({ node, path, at }, { name }), endedWith(at, path, 'failed', begun)];
}
