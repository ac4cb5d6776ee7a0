import type { LanguageModelV2StreamPart, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import { type JsonObject, toJson } from '../../aggregates/json.ts';
import { type AssistantPart, type CallPart, callsOf, type TextPart } from '../../aggregates/message.ts';
import type { ModelCallOptions } from './contract.ts';

export type StreamPart = LanguageModelV3StreamPart | LanguageModelV2StreamPart;

type Listener = Pick<ModelCallOptions, 'onDelta' | 'nameCall'>;
type WholeCall = Extract<StreamPart, { type: 'tool-call' }>;
type TrackedCall = { providersId: string; part: CallPart; complete: boolean };

/** Gathers a model's stream into the parts of one assistant message, and passes each piece on as it comes. */
export class Reply {
  readonly #listener: Listener;
  readonly #parts: AssistantPart[] = [];
  readonly #blocks = { text: new Map<string, TextPart>(), reasoning: new Map<string, TextPart>() };
  readonly #calls: TrackedCall[] = [];

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  add(part: StreamPart): void {
    // A tool that the provider has run itself must not be run again here.
    if ('providerExecuted' in part && part.providerExecuted) return;
    switch (part.type) {
      case 'text-start':
      case 'reasoning-start':
        keepMetadata(this.#openBlock(kindOf(part.type), part.id), part);
        break;
      case 'text-delta':
      case 'reasoning-delta':
        keepMetadata(this.#addText(kindOf(part.type), part.id, part.delta), part);
        break;
      case 'text-end':
      case 'reasoning-end':
        keepMetadata(this.#addText(kindOf(part.type), part.id, ''), part);
        break;
      case 'tool-input-start':
        keepMetadata(this.#openCall(part.id, part.toolName).part, part);
        break;
      case 'tool-input-delta': {
        const call = this.#calls.findLast(({ providersId, complete }) => providersId === (part.id ?? '') && !complete);
        if (call) this.#addArguments(call.part, part.delta);
        break;
      }
      case 'tool-call':
        this.#completeCall(part);
        break;
    }
  }

  finish(finishReason: string): AssistantPart[] {
    // Some servers send nothing for a tool without parameters. At the token limit, nothing means that they were cut off.
    if (finishReason !== 'length') {
      for (const call of callsOf(this.#parts)) if (call.arguments.trim() === '') this.#addArguments(call, '{}');
    }
    return this.#parts.filter((part) => part.type === 'call' || part.text !== '' || part.providerMetadata);
  }

  #openBlock(type: TextPart['type'], id: string): TextPart {
    const block: TextPart = { type, text: '' };
    this.#parts.push(block);
    this.#blocks[type].set(id, block);
    return block;
  }

  #addText(kind: TextPart['type'], id: string, text: string): TextPart {
    const block = this.#blocks[kind].get(id) ?? this.#openBlock(kind, id);
    block.text += text;
    if (text) this.#listener.onDelta({ kind, text });
    return block;
  }

  #openCall(providersId: string | undefined, name: string): TrackedCall {
    const callId = this.#listener.nameCall(providersId ?? '');
    const part: CallPart = { type: 'call', callId, name, arguments: '' };
    const call = { providersId: providersId ?? '', part, complete: false };
    this.#parts.push(part);
    this.#calls.push(call);
    this.#listener.onDelta({ kind: 'call', callId, name });
    return call;
  }

  #addArguments(call: CallPart, text: string): void {
    call.arguments += text;
    if (text) this.#listener.onDelta({ kind: 'arguments', callId: call.callId, text });
  }

  #completeCall(whole: WholeCall): void {
    const { toolCallId, toolName, input } = whole;
    const namesakes = this.#calls.filter(
      ({ providersId, part }) => providersId === (toolCallId ?? '') && part.name === toolName,
    );
    const started = namesakes.find(({ complete }) => !complete);
    // The same id, tool and arguments again is one call told twice, and running it twice could pay twice.
    if (!started && toolCallId && namesakes.some(({ part }) => part.arguments === input)) return;

    const call = started ?? this.#openCall(toolCallId, toolName);
    if (input.startsWith(call.part.arguments)) this.#addArguments(call.part, input.slice(call.part.arguments.length));
    // Where a provider contradicts its own deltas, its last word is what the tool gets.
    else call.part.arguments = input;
    call.complete = true;
    keepMetadata(call.part, whole);
  }
}

const kindOf = (partType: string): TextPart['type'] => (partType.startsWith('text') ? 'text' : 'reasoning');

function keepMetadata(target: AssistantPart, source: { providerMetadata?: Record<string, object> }): void {
  for (const [provider, values] of Object.entries(source.providerMetadata ?? {})) {
    const merged = { ...target.providerMetadata?.[provider], ...(toJson(values) as JsonObject) };
    target.providerMetadata = { ...target.providerMetadata, [provider]: merged };
  }
}
