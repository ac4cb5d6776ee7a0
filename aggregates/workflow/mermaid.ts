import type { AgentCall, Graph, GraphNode } from '../definition/definition.ts';

/** What could mean something to Mermaid, Markdown or HTML. Mermaid finds "direction TB" even within quotes. */
const MEANINGFUL = /[^\p{L}\p{N}\p{M} .,_-]|(?<=direction) |(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

const text = (raw: string): string =>
  raw.replace(/\s+/g, ' ').replace(MEANINGFUL, (character) => `#${character.codePointAt(0)};`);

const SHAPES: Partial<Record<GraphNode['type'], [open: string, close: string]>> = {
  llm: ['(', ')'],
  agent_loop: ['(', ')'],
  interrupt: ['{{', '}}'],
  sleep: ['([', '])'],
  agent: ['[[', ']]'],
  agent_tool: ['[[', ']]'],
  agent_group: ['[[', ']]'],
};

const whom = ({ target, capability }: AgentCall): string => target ?? `that can ${capability}`;

function detailOf(node: GraphNode): string {
  if (node.type === 'tool' || node.type === 'flow') return `${node.type} ${node.config.tool.name}`;
  if (node.type === 'map') return `map over ${node.config.items}`;
  if (node.type === 'loop') return `loop until ${node.config.until}`;
  if (node.type === 'agent' || node.type === 'agent_tool') return `agent ${whom(node.config)}`;
  if (node.type === 'agent_group') {
    return `${node.config.requiredSuccesses} of ${node.config.members.map(whom).join(', ')}`;
  }
  return node.type === 'agent_loop' ? 'agent' : node.type;
}

const graphWithin = ({ config }: GraphNode): Graph | undefined =>
  'graph' in config ? config.graph : 'tool' in config ? config.tool.graph : undefined;

/** Ids are made from positions, because a key may be any text, even Mermaid's `end`. */
function linesOf(graph: Graph, prefix: string): string[] {
  const ids = new Map(graph.nodes.map(({ key }, index) => [key, `${prefix}${index}`]));
  const nodes = graph.nodes.flatMap((node) => {
    const id = ids.get(node.key);
    const label = `"${text(node.key)} · ${text(detailOf(node))}"`;
    const inner = graphWithin(node);
    if (inner) return [`subgraph ${id}[${label}]`, ...linesOf(inner, `${id}_`), 'end'];
    const [open, close] = SHAPES[node.type] ?? ['[', ']'];
    return [`${id}${open}${label}${close}`];
  });
  const edges = graph.edges.map(({ from, to, when, on }) => {
    const label = [on && 'on error', when].filter(Boolean).join(', ');
    return `${ids.get(from)} ${on ? '-.->' : '-->'}${label && `|"${text(label)}"|`} ${ids.get(to)}`;
  });
  return [...nodes, ...edges].map((line) => `  ${line}`);
}

export const mermaidOf = (graph: Graph): string => ['flowchart TD', ...linesOf(graph, 'n')].join('\n');
