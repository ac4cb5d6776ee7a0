import { isJsonObject, type Json, type JsonObject } from '../json.ts';

// The wire contract's normal form. Both the checksum and the compiler start from it, so equal checksums mean equal graphs.

const NAMES = ['server_code', 'tool_name', 'capability', 'target_agent', 'interrupt_id', 'reason', 'input_from', 'key'];
const LOWER_CASED = ['strategy', 'routing_policy'];
const WIRE_TYPES: Json[] = ['tool', 'agent', 'agent_tool', 'agent_group', 'interrupt'];

const trimmed = (value: Json): Json => {
  if (Array.isArray(value)) return value.map(trimmed);
  return typeof value === 'string' ? value.trim() : value;
};

const mapFields = (object: JsonObject, tidy: (field: string, value: Json) => Json | undefined): JsonObject =>
  Object.fromEntries(
    Object.entries(object).flatMap(([field, value]) => {
      const tidied = tidy(field, value);
      return tidied === undefined ? [] : [[field, tidied]];
    }),
  );

const mapObjects = (list: Json, tidy: (object: JsonObject) => JsonObject): Json =>
  Array.isArray(list) ? list.map((each) => (isJsonObject(each) ? tidy(each) : each)) : list;

const isEmpty = (value: Json | undefined): boolean =>
  (value ?? '') === '' ||
  (Array.isArray(value) ? value.length === 0 : isJsonObject(value) && !Object.keys(value).length);

function isLeftOut(type: Json, config: JsonObject, field: string, value: Json): boolean {
  // Alone, an empty input is the arguments of a tool that takes none.
  if (field === 'input' && value !== null) return isEmpty(value) && !isEmpty(config.input_from) && !config.plain;
  if (field === 'timeout_ms' && value === 0) return type !== 'interrupt' && !config.plain;
  // An empty scope is a mistake to report. To drop it would let the run's owner answer.
  if (field === 'approver_scope') return false;
  return isEmpty(value) || (field === 'required_successes' && value === 0);
}

function tidyWireConfig(type: Json, config: JsonObject): JsonObject {
  const tidied = mapFields(config, (field, given) => {
    if (field === 'members') return mapObjects(given, (member) => tidyWireConfig(type, member));
    const value = NAMES.includes(field) || LOWER_CASED.includes(field) ? trimmed(given) : given;
    if (isLeftOut(type, config, field, value)) return undefined;
    return LOWER_CASED.includes(field) && typeof value === 'string' ? value.toLowerCase() : value;
  });
  if (type !== 'agent_group' || !Array.isArray(tidied.members)) return tidied;
  if (tidied.strategy === 'all') return { ...tidied, required_successes: tidied.members.length };
  return tidied.strategy === 'any' ? { ...tidied, required_successes: 1 } : tidied;
}

function tidyNode(node: JsonObject): JsonObject {
  const type = trimmed(node.type ?? null);
  return mapFields(node, (field, value) => {
    if (field !== 'config') return trimmed(value);
    if (!isJsonObject(value)) return value ?? undefined;
    if (WIRE_TYPES.includes(type)) return tidyWireConfig(type, value);
    return isJsonObject(value.graph) ? { ...value, graph: tidyWorkflow(value.graph) } : value;
  });
}

/** It takes any object, and leaves what it does not know as it is. */
export const tidyWorkflow = (source: JsonObject): JsonObject =>
  mapFields({ ...source, edges: source.edges ?? null }, (field, value) => {
    if (field === 'nodes') return mapObjects(value, tidyNode);
    if (field === 'edges') return mapObjects(value, (edge) => mapFields(edge, (_, each) => trimmed(each)));
    return field === 'entry_node' ? trimmed(value) : value;
  });
