import type { WorkflowEnvironment } from './environment.ts';
import type { Report, WorkflowProblem } from './problems.ts';

const MAX_PROBLEMS = 2000;
const EDGES_PER_NODE = 16;

/** Thrown to end a compilation that has passed a limit. */
export class GivenUp {}

/** What one compilation has found so far, in all of a workflow's graphs. */
export class Compilation {
  readonly environment: WorkflowEnvironment;
  readonly problems: WorkflowProblem[] = [];
  /** The node that first used each value that must be unique. */
  readonly owners = new Map<string, string>();
  #nodes = 0;
  #edges = 0;

  constructor(environment: WorkflowEnvironment) {
    this.environment = environment;
  }

  reportAt(node: string | undefined): Report {
    return (field, reason) => {
      if (this.problems.length >= MAX_PROBLEMS) this.#giveUp('', `There are more problems than these ${MAX_PROBLEMS}.`);
      this.problems.push({ ...(node !== undefined && { node }), field, reason });
    };
  }

  count(nodes: number, edges = 0): void {
    const { graphNodes } = this.environment.limits;
    this.#nodes += nodes;
    this.#edges += edges;
    if (this.#nodes > graphNodes) {
      this.#giveUp(
        'nodes',
        `With its maps, loops and sub-flows it has more than ${graphNodes} nodes (LIMIT_GRAPH_NODES).`,
      );
    }
    if (this.#edges > graphNodes * EDGES_PER_NODE) {
      this.#giveUp(
        'edges',
        `It has more than ${graphNodes * EDGES_PER_NODE} edges (${EDGES_PER_NODE} times LIMIT_GRAPH_NODES).`,
      );
    }
  }

  #giveUp(field: string, reason: string): never {
    this.problems.push({ field, reason });
    throw new GivenUp();
  }
}
