import type { Known } from './known.ts';
import type { Steps } from './steps.ts';

export type StepKind = Exclude<keyof Steps<Known>, '~known'>;

/** A step as it was written. Nothing in it has been checked. */
export type Written = { kind: StepKind; key: unknown; options: unknown };

type Adders = Record<StepKind, (key: unknown, options: unknown) => StepList>;

/** What `Steps` is at run time. It only takes notes, so that every mistake can be reported together. */
export class StepList implements Adders {
  /** `all` is shared by the lists that grew from one start, and also has the steps that were left out of this one. */
  constructor(
    readonly written: readonly Written[] = [],
    readonly all: Written[] = [],
  ) {}

  private adder(kind: StepKind): Adders[StepKind] {
    return (key, options) => {
      const step = { kind, key, options };
      this.all.push(step);
      return new StepList([...this.written, step], this.all);
    };
  }

  readonly step: Adders['step'] = (key, options) =>
    this.adder('step')(key, typeof options === 'function' ? { run: options } : options);
  readonly tool = this.adder('tool');
  readonly llm = this.adder('llm');
  readonly ask = this.adder('ask');
  readonly sleep = this.adder('sleep');
  readonly map = this.adder('map');
  readonly loop = this.adder('loop');
  readonly flow = this.adder('flow');
  readonly agent = this.adder('agent');
  readonly group = this.adder('group');
}
