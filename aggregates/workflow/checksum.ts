import { checksum } from '../digest.ts';
import { isJsonObject, type Json } from '../json.ts';
import { tidyWorkflow } from './tidy.ts';

const only = (fields: string[], value: Json): Json =>
  isJsonObject(value) ? Object.fromEntries(Object.entries(value).filter(([field]) => fields.includes(field))) : value;

const eachOnly = (fields: string[], list: Json | undefined): Json =>
  Array.isArray(list) ? list.map((each) => only(fields, each)) : null;

/** SHA-256 of the workflow's normal form, as RFC 8785 JSON. Layout, key order and spaces around names do not count. */
export function workflowChecksum(source: unknown): string {
  if (!isJsonObject(source)) return checksum(source);
  const { entry_node, nodes, edges, output } = tidyWorkflow(source);
  return checksum({
    entry_node,
    nodes: eachOnly(['key', 'type', 'config'], nodes),
    edges: eachOnly(['from', 'to', 'when', 'on'], edges),
    output: output ?? undefined,
  });
}
