import type { AgentLoopConfig } from '../../aggregates/definition/definition.ts';
import { parseModelName } from '../../aggregates/model-name.ts';
import type { ModelRequest } from '../../aggregates/model-request.ts';
import type { ModelCall } from '../../aggregates/run/events.ts';
import { messageView } from '../../projections/views.ts';
import type { CompiledAgent } from '../authoring/compile.ts';
import type { Change } from './difference.ts';
import { changeOf } from './moves.ts';

const shown = ({ messages }: ModelRequest): object[] =>
  messages.map((message) => ({ ...messageView(message), id: undefined }));

function changesOfTools(recorded: ModelRequest, today: ModelRequest): Change[] {
  const [before, after] = [recorded, today].map(({ tools }) => tools.map(({ name }) => name));
  const each = today.tools.flatMap(({ name, description, inputSchema }) => {
    const earlier = recorded.tools.find((tool) => tool.name === name);
    if (!earlier) return [];
    return [
      ...changeOf(`the description of ${name}`, earlier.description, description),
      ...changeOf(`the schema of ${name}`, earlier.inputSchema, inputSchema),
    ];
  });
  return [...changeOf('the tools', before, after), ...each];
}

export const changesOfRequest = (recorded: ModelRequest, today: ModelRequest): Change[] => [
  ...changeOf('the instructions', recorded.system, today.system),
  ...changesOfTools(recorded, today),
  ...changeOf('the output schema', recorded.outputSchema, today.outputSchema),
  ...changeOf('the messages', shown(recorded), shown(today)),
];

type Asked = Pick<ModelCall, 'provider' | 'model'>;

/** `place` is in the list to fall back through. */
type Choice = { agent: CompiledAgent; pinned: AgentLoopConfig; config: AgentLoopConfig; place: number };

const nameOf = ({ provider, model }: Asked): string => `${provider}/${model}`;

/** The model that today's code would ask, where that is another. Which is the default is a setting, and not code. */
export function otherModel(
  { agent, pinned, config, place }: Choice,
  asked: Asked,
): { name: string; asked: Asked } | undefined {
  const [then] = [pinned.model ?? []].flat().slice(place);
  const models = [config.model ?? agent.nodes.get(config.codeName ?? '')?.model ?? agent.code.model ?? []].flat();
  const now = models[Math.min(place, models.length - 1)];
  if (now === then) return undefined;
  if (now === undefined) return { name: 'the default model', asked };
  const named =
    typeof now === 'string' ? { ...asked, ...parseModelName(now) } : { provider: now.provider, model: now.modelId };
  return nameOf(named).toLowerCase() === nameOf(asked).toLowerCase()
    ? undefined
    : { name: nameOf(named), asked: named };
}

export const changeOfModel = (asked: Asked, name: string): Change => ({
  what: 'the model',
  recorded: nameOf(asked),
  today: name,
});
