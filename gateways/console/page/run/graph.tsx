import { useMemo } from 'preact/hooks';
import { runPath } from '../api/client.ts';
import { useData } from '../api/hooks.ts';
import type { Edge, Graph, GraphNode, Timeline } from '../api/shapes.ts';
import { count, inWords } from '../parts/format.ts';
import { Shown } from '../parts/states.tsx';
import { toneOf } from '../parts/status.tsx';
import { layoutOf, NODE, pathOf } from './layout.ts';

/** The status that stands for a node's iterations is the first of these that any has. */
const BY_WEIGHT = ['running', 'pending', 'waiting', 'failed', 'refused', 'unknown', 'success'];

const statusOf = ({ status, statuses = {} }: GraphNode): string =>
  status ?? BY_WEIGHT.find((each) => statuses[each]) ?? 'not_started';

function stateOf(node: GraphNode): string {
  const counts = Object.entries(node.iterations?.statuses ?? node.statuses ?? {});
  return counts.map(([status, many]) => `${count(many)} ${inWords(status)}`).join(', ') || inWords(statusOf(node));
}

const classOf = ({ taken, conditional, on }: Edge): string =>
  [taken && 'taken', taken === false && 'passed', (conditional || on) && 'conditional', on && 'on-error']
    .filter(Boolean)
    .join(' ');

const pixels = (sizes: Record<string, number>): Record<string, string> =>
  Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));

type Choosing = { selectedKey?: string; onSelect(stepKey: string): void };

function Drawing({ graph, within, ...choosing }: Choosing & { graph: Graph; within?: string }) {
  const layout = useMemo(() => layoutOf(graph), [graph]);
  const { width, height, places } = layout;
  return (
    <>
      {within && <h3>Within {within}</h3>}
      <div class="drawing" style={pixels({ width, height })}>
        <svg width={width} height={height} aria-hidden="true">
          {graph.edges.map((edge) => (
            <path key={edge} class={classOf(edge)} d={pathOf(layout, edge)} />
          ))}
        </svg>
        {graph.nodes.map((node) => {
          const { x: left = 0, y: top = 0 } = places.get(node.key) ?? {};
          return (
            <button
              key={node.key}
              type="button"
              class={`node ${toneOf(statusOf(node))}`}
              style={pixels({ left, top, ...NODE })}
              title={`${node.key}: ${inWords(node.type)}, ${stateOf(node)}`}
              disabled={node.step_key === undefined || node.status === 'not_started'}
              aria-pressed={node.step_key !== undefined && node.step_key === choosing.selectedKey}
              onClick={() => choosing.onSelect(node.step_key ?? '')}
            >
              <strong>{node.key}</strong>{' '}
              <small>
                {inWords(node.type)} · {stateOf(node)}
              </small>
            </button>
          );
        })}
      </div>
      {graph.nodes.map(
        ({ key, iterations, graph: inner = iterations?.graph }) =>
          inner && <Drawing key={key} graph={inner} within={within ? `${within}/${key}` : key} {...choosing} />,
      )}
    </>
  );
}

export function GraphView({ run, ...choosing }: Choosing & Pick<Timeline, 'run'>) {
  const graph = useData<Graph>(runPath(run.run_id, '/workflow', { version: run.version }));
  return (
    <section class="graph" aria-label="Graph">
      <Shown of={graph}>{(data) => <Drawing graph={data} {...choosing} />}</Shown>
    </section>
  );
}
