import type { Json } from '../../../aggregates/json.ts';
import { suggestion } from '../../../aggregates/workflow/problems.ts';

export const START = 'start';

export type Placement = { after?: string | string[]; onError?: string | string[]; when?: string };

/** A node whose config is still to be checked, by the compiler of workflows. */
export type Draft = { key: string; type: string; config: object };

type Edge = { from: string; to: string; when?: string; on?: 'error' };

/** `needs` are those of `before` without which the step cannot run. */
type Lineage = { before: Set<string>; needs: Set<string> };

const handsOn = (key: string): Draft => ({ key, type: 'noop', config: { plain: true } });

/** Turns a list of steps, each placed by those above it, into nodes and edges. */
export class Layout {
  private readonly nodes: Draft[] = [];
  private readonly edges: Edge[] = [];
  private readonly lineages = new Map<string, Lineage>([[START, { before: new Set(), needs: new Set() }]]);
  private readonly doubtful = new Set<string>();
  private last = START;

  add(node: Draft, { after, onError, when }: Placement, report: (field: string, reason: string) => void): void {
    const { key } = node;
    const [field, on] = onError === undefined ? (['after', undefined] as const) : (['onError', 'error'] as const);
    if (on && after !== undefined) report('after', 'Give either "after" or "onError".');
    const named = [...new Set([onError ?? after ?? this.last].flat())].filter((source) => {
      const problem = this.problemWith(source, on);
      if (problem) report(field, problem);
      return !problem;
    });
    const sources = named.length > 0 ? named : [this.last];

    // An edge's condition is decided when its source ends, and a join's must wait for them all.
    const gate = when !== undefined && sources.length > 1 ? `${key}.join` : undefined;
    for (const from of sources) this.edges.push({ from, to: gate ?? key, on, when: gate ? undefined : when });
    if (gate) {
      this.nodes.push(handsOn(gate));
      this.edges.push({ from: gate, to: key, when });
    }
    this.nodes.push(node);
    this.lineages.set(key, this.lineageAfter(sources));
    for (const each of on ? [key, ...sources] : when === undefined ? [] : [key]) this.doubtful.add(each);
    this.last = key;
  }

  workflow(): { entry_node: string; nodes: Draft[]; edges: Edge[]; output?: Json } {
    const { nodes, edges } = this;
    const [first, ...others] = edges.filter(({ from }) => from === START);
    const output = this.output();
    return first && others.length === 0 && first.when === undefined
      ? { entry_node: first.to, nodes, edges: edges.filter((edge) => edge !== first), output }
      : { entry_node: START, nodes: [handsOn(START), ...nodes], edges, output };
  }

  private problemWith(source: string, on: Edge['on']): string | undefined {
    if (!this.lineages.has(source)) {
      return `There is no step ${JSON.stringify(source)} above this one.${suggestion(source, [...this.lineages.keys()])}`;
    }
    if (on && source === START) return 'The start cannot fail.';
    if (!on || this.doubtful.has(source)) return undefined;
    const [join] = [...this.lineages].find(([, { before, needs }]) => before.has(source) && !needs.has(source)) ?? [];
    return join && `Move this step above ${join}, whose types count on ${source}, and which could now run without it.`;
  }

  private lineageAfter(sources: string[]): Lineage {
    const through = (part: keyof Lineage): Set<string>[] =>
      sources.map((source) => new Set(this.lineages.get(source)?.[part]).add(source));
    const [needs = [], ...alternatives] = through('needs');
    return {
      before: new Set(through('before').flatMap((keys) => [...keys])),
      needs: new Set([...needs].filter((key) => alternatives.every((other) => other.has(key)))),
    };
  }

  /** By itself a graph gives what the branches that ran gave, so its shape would depend on the run. */
  private output(): Json | undefined {
    if (this.doubtful.size === 0) return undefined;
    const followed = new Set(this.edges.flatMap(({ from, on }) => (on ? [] : [from])));
    const ends = this.nodes.flatMap(({ key }) => (followed.has(key) ? [] : [[key, `{{ steps["${key}"] }}`] as const]));
    return ends.length === 1 ? ends[0]?.[1] : Object.fromEntries(ends);
  }
}
