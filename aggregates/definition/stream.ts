import { ok, type Result } from '../refusal.ts';
import type { Definition } from './definition.ts';

export type DefinitionStored = { type: 'DefinitionStored'; at: string; agentCode: string; content: Definition };
type StoreDefinition = { at: string; definition: Definition };
export type StoredDefinition = { definition: Definition | null };

export const initial: StoredDefinition = { definition: null };

export const evolve = (_state: StoredDefinition, event: DefinitionStored): StoredDefinition => ({
  definition: event.content,
});

// The stream is named for the checksum, so a definition that is there is this one.
export const decide = (state: StoredDefinition, { at, definition }: StoreDefinition): Result<DefinitionStored[]> =>
  ok(state.definition ? [] : [{ type: 'DefinitionStored', at, agentCode: definition.agentCode, content: definition }]);
